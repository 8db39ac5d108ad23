// The timeline: the run's stages, and a slider that picks the moment which the page shows.

import { byId, duration, h, section } from "./dom.js";
import { lengthOf, milestones, stageTitle } from "./state.js";

/** A replay takes the run's own time, kept between these many seconds. */
const REPLAY = { shortest: 5, longest: 12 };
/** @type {Record<string, number>} */
const DIRECTIONS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

export class Timeline {
  /** The chosen time. Infinity follows the run to its end. */
  seconds = Infinity;
  #slider = /** @type {HTMLInputElement} */ (byId("slider"));
  #frame = 0;
  #run;
  #changed;

  /**
   * @param {() => Run} run
   * @param {() => void} changed
   */
  constructor(run, changed) {
    this.#run = run;
    this.#changed = changed;
    const slider = this.#slider;
    slider.addEventListener("input", () => this.#pick((slider.valueAsNumber / Number(slider.max)) * lengthOf(run())));
    // A thousandth of a run is too small a step to see, so the arrow keys go from event to event.
    slider.addEventListener("keydown", (event) => {
      const [direction, now] = [DIRECTIONS[event.key], Math.min(this.seconds, lengthOf(run()))];
      if (!direction) return;
      event.preventDefault();
      const times = milestones(run());
      this.#pick((direction > 0 ? times.find((it) => it > now) : times.findLast((it) => it < now)) ?? now);
    });
    byId("play").addEventListener("click", () => (this.#frame ? this.#pick(this.seconds) : this.#play()));
  }

  /** @param {number} seconds */
  #pick(seconds) {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    this.seconds = seconds >= lengthOf(this.#run()) ? Infinity : seconds;
    this.#changed();
  }

  #play() {
    const [from, began, length] = [
      this.seconds < Infinity ? this.seconds : 0,
      performance.now(),
      lengthOf(this.#run()),
    ];
    const speed = length / Math.min(Math.max(length, REPLAY.shortest), REPLAY.longest);
    const step = () => {
      const seconds = from + ((performance.now() - began) / 1000) * speed;
      if (seconds >= lengthOf(this.#run())) return this.#pick(Infinity);
      [this.seconds, this.#frame] = [seconds, requestAnimationFrame(step)];
      this.#changed();
    };
    step();
  }

  /** @param {State} state */
  draw(state) {
    const run = this.#run();
    const length = lengthOf(run);
    const starts = run.moments.filter((it) => it.stage).filter((it, at, all) => it.stage !== all[at - 1]?.stage);
    section("stages", [starts, length], () =>
      starts.map(({ stage = "", seconds }, at) => {
        const [from, to] = [at ? seconds : 0, starts[at + 1]?.seconds ?? length];
        return h(`span.stage.${stage}`, { "--share": (to - from) / length }, h("span", {}, stageTitle(stage)));
      }),
    );
    this.#slider.valueAsNumber = (state.seconds / length) * Number(this.#slider.max);
    this.#slider.setAttribute("aria-valuetext", `${duration(state.seconds)}: ${state.caption}`);
    byId("stages").style.setProperty("--reached", String(state.seconds / length));
    byId("play").textContent = this.#frame ? "Pause" : this.seconds < Infinity ? "Play" : "Replay";
    byId("clock").textContent = `${duration(state.seconds)} of ${duration(length)}`;
    byId("caption").textContent = state.caption;
  }
}
