"""ga2m_ref."""
