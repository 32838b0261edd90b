/** A part of the edit graph: x runs along `a` and y along `b`. Diagonal k holds the points where x - y = k. */
interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
  /** Its cost is known to be within the limits, so no short cut is taken inside it. */
  exact: boolean;
}

/** A point at which to halve a box, and which halves were searched in full. */
interface Cut {
  x: number;
  y: number;
  exact: "both" | "before" | "after";
}

/** The furthest x that paths from one corner have reached, on every second diagonal from `low` to `high`. */
interface Front {
  reach: Int32Array;
  low: number;
  high: number;
}

/** A run of this many matches is taken as a sign of the true alignment. */
const LONG_RUN = 20;
/** Up to this cost the answer is always a shortest one. */
const CHEAP = 256;
const FAR = 0x7fffffff;
/** Shared by small searches. No cell is read before it is written. */
const scratch = new Int32Array(1 << 17);

/**
 * Reports each pair of a longest common subsequence, found by Myers's linear-space search from both ends.
 * Past a cost near the square root of the size it accepts a good cut, which keeps it from going quadratic.
 */
export function matchShortestEdit(a: Int32Array, b: Int32Array, match: (x: number, y: number) => void): void {
  let search: Search | undefined;
  const boxes: Box[] = [{ left: 0, right: a.length, top: 0, bottom: b.length, exact: false }];
  for (let box = boxes.pop(); box; box = boxes.pop()) {
    let { left, right, top, bottom } = box;
    while (left < right && top < bottom && a[left] === b[top]) match(left++, top++);
    while (left < right && top < bottom && a[right - 1] === b[bottom - 1]) match(--right, --bottom);
    if (left === right || top === bottom) continue;
    search ??= new Search(a, b);
    const { x, y, exact } = search.cut({ left, right, top, bottom, exact: box.exact });
    boxes.push(
      { left, right: x, top, bottom: y, exact: exact !== "after" },
      { left: x, right, top: y, bottom, exact: exact !== "before" },
    );
  }
}

/** The power of two just above the square root. Git's thresholds are in these terms. */
export function roughRoot(size: number): number {
  return 2 ** Math.ceil((32 - Math.clz32(size)) / 2);
}

class Search {
  private readonly forward: Front;
  private readonly backward: Front;
  /** Added to a diagonal to index a front. */
  private readonly origin: number;
  private readonly costLimit: number;
  private sawLongRun = false;

  constructor(
    private readonly a: Int32Array,
    private readonly b: Int32Array,
  ) {
    const diagonals = a.length + b.length + 3;
    const reaches = 2 * diagonals <= scratch.length ? scratch : new Int32Array(2 * diagonals);
    this.forward = { reach: reaches.subarray(0, diagonals), low: 0, high: 0 };
    this.backward = { reach: reaches.subarray(diagonals, 2 * diagonals), low: 0, high: 0 };
    this.origin = b.length + 1;
    this.costLimit = Math.max(roughRoot(diagonals), CHEAP);
  }

  cut(box: Box): Cut {
    this.begin(this.forward, box.left, box.top);
    this.begin(this.backward, box.right, box.bottom);
    const odd = ((this.forward.low - this.backward.low) & 1) === 1;
    for (let cost = 1; ; cost++) {
      this.sawLongRun = false;
      const meeting = this.stepForward(box, odd) ?? this.stepBackward(box, !odd);
      if (meeting) return meeting;
      if (box.exact) continue;
      const promising =
        this.sawLongRun && cost > CHEAP && (this.afterLongRun(box, cost, 1) ?? this.afterLongRun(box, cost, -1));
      if (promising) return promising;
      if (cost >= this.costLimit) return this.furthest(box);
    }
  }

  private begin(front: Front, x: number, y: number): void {
    front.low = x - y;
    front.high = x - y;
    front.reach[this.origin + x - y] = x;
  }

  /** Moves a front to the diagonals of the next cost, fenced with a value that no path will prefer. */
  private widen(front: Front, box: Box, fence: number): void {
    if (front.low > box.left - box.bottom) front.reach[this.origin + --front.low - 1] = fence;
    else front.low++;
    if (front.high < box.right - box.top) front.reach[this.origin + ++front.high + 1] = fence;
    else front.high--;
  }

  private stepForward(box: Box, mayMeet: boolean): Cut | undefined {
    const { a, b, origin, forward, backward } = this;
    const { reach } = forward;
    this.widen(forward, box, -1);
    for (let k = forward.high; k >= forward.low; k -= 2) {
      const from = Math.max((reach[origin + k - 1] as number) + 1, reach[origin + k + 1] as number);
      let x = from;
      while (x < box.right && x - k < box.bottom && a[x] === b[x - k]) x++;
      if (x - from > LONG_RUN) this.sawLongRun = true;
      reach[origin + k] = x;
      if (mayMeet && k >= backward.low && k <= backward.high && (backward.reach[origin + k] as number) <= x) {
        return { x, y: x - k, exact: "both" };
      }
    }
    return undefined;
  }

  private stepBackward(box: Box, mayMeet: boolean): Cut | undefined {
    const { a, b, origin, forward, backward } = this;
    const { reach } = backward;
    this.widen(backward, box, FAR);
    for (let k = backward.high; k >= backward.low; k -= 2) {
      const from = Math.min(reach[origin + k - 1] as number, (reach[origin + k + 1] as number) - 1);
      let x = from;
      while (x > box.left && x - k > box.top && a[x - 1] === b[x - k - 1]) x--;
      if (from - x > LONG_RUN) this.sawLongRun = true;
      reach[origin + k] = x;
      if (mayMeet && k >= forward.low && k <= forward.high && x <= (forward.reach[origin + k] as number)) {
        return { x, y: x - k, exact: "both" };
      }
    }
    return undefined;
  }

  /** The point of one front that has come far for its cost, near its own diagonal, and ends a long run. */
  private afterLongRun(box: Box, cost: number, direction: 1 | -1): Cut | undefined {
    const ahead = direction === 1;
    const front = ahead ? this.forward : this.backward;
    const [cornerX, cornerY] = ahead ? [box.left, box.top] : [box.right, box.bottom];
    let best: Cut | undefined;
    let bestProgress = 4 * cost;
    for (let k = front.high; k >= front.low; k -= 2) {
      const x = front.reach[this.origin + k] as number;
      const y = x - k;
      const across = (x - cornerX) * direction;
      const down = (y - cornerY) * direction;
      const progress = 2 * Math.min(across, down);
      if (progress <= bestProgress || across >= box.right - box.left || down >= box.bottom - box.top) continue;
      const back = ahead ? LONG_RUN : 0;
      if (this.a.subarray(x - back, x - back + LONG_RUN).every((id, i) => id === this.b[y - back + i])) {
        best = { x, y, exact: ahead ? "before" : "after" };
        bestProgress = progress;
      }
    }
    return best;
  }

  /** The point of either front that is furthest from its corner. */
  private furthest(box: Box): Cut {
    const { forward, backward, origin } = this;
    let ahead: Cut = { x: -1, y: 0, exact: "before" };
    for (let k = forward.high; k >= forward.low; k -= 2) {
      const x = Math.min(forward.reach[origin + k] as number, box.right, box.bottom + k);
      if (2 * x - k > ahead.x + ahead.y) ahead = { x, y: x - k, exact: "before" };
    }
    let behind: Cut = { x: FAR, y: 0, exact: "after" };
    for (let k = backward.high; k >= backward.low; k -= 2) {
      const x = Math.max(backward.reach[origin + k] as number, box.left, box.top + k);
      if (2 * x - k < behind.x + behind.y) behind = { x, y: x - k, exact: "after" };
    }
    return box.right + box.bottom - behind.x - behind.y < ahead.x + ahead.y - box.left - box.top ? ahead : behind;
  }
}
