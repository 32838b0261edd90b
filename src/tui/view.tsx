import { Box, Text } from "ink";
import type { ReactNode } from "react";
import type { Bar } from "./bars.js";
import { draw, widthOf } from "./cells.js";
import { layOut, SMALLEST, type Window } from "./layout.js";
import type { Board, State } from "./state.js";

const NO_SIDES = {
  borderStyle: "single",
  ...{ borderTop: false, borderBottom: false, borderLeft: false, borderRight: false },
} as const;

/**
 * The whole screen. Lines reach Ink already cut to size and painted: Ink cannot scroll sideways,
 * and an element for every changed word would take longer than a key may.
 */
export function screen(state: State, board: Board, color: boolean): ReactNode {
  const { columns, rows } = state.size;
  if (columns < SMALLEST.columns || rows < SMALLEST.rows) {
    return (
      <Box width={columns}>
        <Text>{`The window is too small: it needs ${SMALLEST.columns}x${SMALLEST.rows}. Press q to leave.`}</Text>
      </Box>
    );
  }
  const { header, bands, footer } = layOut(state, board);
  const [notice, ...rest] = footer;
  const bars = (list: Bar[]): string => list.map((bar) => drawBar(bar, columns, color)).join("\n");
  return (
    <Box flexDirection="column" width={columns}>
      <Text>{bars(header)}</Text>
      {bands.map(([left, right], band) => (
        <Box key={band}>
          {left && <WindowView window={left} color={color} />}
          {right && <Box {...NO_SIDES} borderLeft width={2} />}
          {right && <WindowView window={right} color={color} />}
        </Box>
      ))}
      {notice && <Rule title={notice} width={columns} color={color} />}
      <Text>{bars(rest)}</Text>
    </Box>
  );
}

function WindowView({ window, color }: { window: Window; color: boolean }): ReactNode {
  const { title, width, height, rows, from } = window;
  const lines = rows.map(({ gutter, spans, isPinned }) => {
    const fixed = gutter ? [gutter] : [];
    const room = width - widthOf(fixed);
    return draw(fixed, 0, width, color) + (room > 1 ? draw(spans, isPinned ? 0 : from, room, color) : "");
  });
  return (
    <Box flexDirection="column" width={width} height={height + 1}>
      <Rule title={title} width={width} color={color} />
      <Text>{lines.join("\n")}</Text>
    </Box>
  );
}

function Rule({ title, width, color }: { title: Bar; width: number; color: boolean }): ReactNode {
  const right = title.right ? [{ text: " " }, ...title.right] : [];
  return (
    <Box height={1}>
      <Box {...NO_SIDES} borderTop width={2} marginRight={1} />
      <Text>{draw(title.left, 0, width - 4 - widthOf(right), color)}</Text>
      <Box {...NO_SIDES} borderTop flexGrow={1} marginLeft={1} />
      <Text>{draw(right, 0, width, color)}</Text>
    </Box>
  );
}

function drawBar({ left, right = [] }: Bar, columns: number, color: boolean): string {
  const end = Math.min(widthOf(right), columns - 12);
  if (end === 0) return draw(left, 0, columns, color);
  const start = Math.min(widthOf(left), columns - end - 2);
  return draw(left, 0, start, color) + " ".repeat(columns - start - end) + draw(right, 0, end, color);
}
