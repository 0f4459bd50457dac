// The body of a stepper's event handler: `this` is the stepper, and `event` is the event.
const data = (this.unpacked ??= JSON.parse(this.dataset.frames));
const sliders = [...this.querySelectorAll('input')];
const images = this.querySelectorAll('img');
const target = event.target;

if (event.type === 'click' && target.matches('button')) {
  target.parentNode.querySelector('input').valueAsNumber += Number(target.value);
} else if (target === images[0] && (event.type === 'click' || event.buttons === 1)) {
  const zoom = target.naturalWidth / target.clientWidth;
  data.drags.forEach((drag, k) => {
    if (!drag) return;
    const [direction, first, last] = drag;
    const at = zoom * (direction === 'x' ? event.offsetX : event.offsetY);
    sliders[k].value = Math.round((sliders[k].max * (at - first)) / (last - first || 1));
  });
} else if (event.type !== 'input') {
  return;
}

const n = sliders.reduce((n, slider) => n * (Number(slider.max) + 1) + slider.valueAsNumber, 0);
const [panels, caption] = data.frames[n];
panels.forEach((panel, k) => {
  const svg = data.open + panel.map((piece) => data.pieces[piece]).join('') + '</svg>';
  images[k].src = 'data:image/svg+xml,' + encodeURIComponent(svg);
});
this.querySelector('.ga2m-caption').textContent = caption;
