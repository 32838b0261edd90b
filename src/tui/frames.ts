import { Writable } from "node:stream";
import { type Instance, render } from "ink";
import type { Board, State } from "./state.js";
import { screen } from "./view.js";

/** Keeps the views mounted in Ink, and gives each frame as text. */
export class Frames {
  private frame = "";
  private readonly ink: Instance;
  private readonly sink = Object.assign(new Writable({ decodeStrings: false }), { columns: 80 });

  constructor(private readonly color: boolean) {
    this.sink._write = (frame: string, _, done) => {
      this.frame = frame;
      done();
    };
    // `debug` makes Ink write every frame whole and at once, with no cursor movement of its own.
    const stdout = this.sink as unknown as NodeJS.WriteStream;
    this.ink = render(null, { stdout, debug: true, patchConsole: false, isScreenReaderEnabled: false });
  }

  of(state: State, board: Board): string {
    this.sink.columns = state.size.columns;
    this.ink.rerender(screen(state, board, this.color));
    return this.frame;
  }

  close(): void {
    this.ink.unmount();
  }
}
