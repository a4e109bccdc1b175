// A grid of like parts on one canvas. Each look is painted once, and only changed parts are redrawn.

import { COLOURS, slab, surface } from "./paint.js";

export class Board {
  /** `paint(pen, width, height, look)` draws one part; a look is a whole number. */
  constructor(canvas, paint) {
    Object.assign(this, { canvas, paint });
  }

  /** Fit a grid to the canvas. Its cells are square, unless it is to `fill` the canvas. */
  layOut(rows, columns, fill = false) {
    const { pen, width, height, rem } = surface(this.canvas);
    const border = Math.round(0.3 * rem);
    let [across, down] = [(width - 2 * border) / columns, (height - 2 * border) / rows];
    if (!fill) across = down = Math.min(across, down);
    const [left, top] = [(width - across * columns) / 2, (height - down * rows) / 2];
    const frame = [
      left - border,
      top - border,
      across * columns + 2 * border,
      down * rows + 2 * border,
    ];
    slab(pen, ...frame.map(Math.round), border, COLOURS.well);
    Object.assign(this, { pen, rows, columns, across, down, left, top });
    this.shown = [];
    this.sprites = new Map();
  }

  draw(looks) {
    looks.forEach((look, index) => {
      if (this.shown[index] === look) return;
      this.shown[index] = look;
      const [x, width] = span(this.left, this.across, index % this.columns);
      const [y, height] = span(this.top, this.down, Math.floor(index / this.columns));
      if (width && height) this.pen.drawImage(this.sprite(look, width, height), x, y);
    });
  }

  /** The part under a pointer, with the pointer's place in columns and rows; or null. */
  partAt({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    const x = ((clientX - box.left) * devicePixelRatio - this.left) / this.across;
    const y = ((clientY - box.top) * devicePixelRatio - this.top) / this.down;
    if (!(x >= 0 && x < this.columns && y >= 0 && y < this.rows)) return null;
    return { x, y, index: Math.floor(y) * this.columns + Math.floor(x) };
  }

  sprite(look, width, height) {
    const key = look * 4 + (width % 2) * 2 + (height % 2);
    if (!this.sprites.has(key)) {
      const sprite = new OffscreenCanvas(width, height);
      const pen = sprite.getContext("2d");
      slab(pen, 0, 0, width, height, 0, COLOURS.well);
      this.paint(pen, width, height, look);
      this.sprites.set(key, sprite.transferToImageBitmap());
    }
    return this.sprites.get(key);
  }
}

/** Parts start on whole pixels, so they differ in size by one at most. */
function span(origin, pitch, place) {
  const start = Math.round(origin + pitch * place);
  return [start, Math.round(origin + pitch * (place + 1)) - start];
}
