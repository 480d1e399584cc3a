// The restarts' likelihood curves, thinned as they arrive to the points that a logarithmic axis can show.

const GROWTH = 1.03;

export class Curves {
  byRestart = new Map();

  add({ restart, first_iteration: first, loglik, objective }) {
    if (!this.byRestart.has(restart)) this.byRestart.set(restart, { restart, xs: [], ys: [] });
    const curve = this.byRestart.get(restart);
    const { xs, ys } = curve;
    // After a crash or an upgrade, a fit may go back and make some iterations again.
    xs.length = ys.length = xs.findLastIndex((x) => x < first) + 1;
    loglik.forEach((value, offset) => {
      // The newest point is always kept, in place of one too close to its predecessor.
      const place = xs.length > 1 && xs.at(-1) < xs.at(-2) * GROWTH ? xs.length - 1 : xs.length;
      [xs[place], ys[place]] = [first + offset, value];
    });
    curve.objective = objective.at(-1);
  }

  get all() {
    return [...this.byRestart.values()];
  }

  get leader() {
    return this.all.reduce((best, curve) => (best?.objective >= curve.objective ? best : curve), undefined);
  }
}
