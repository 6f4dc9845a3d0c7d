package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// The space matters: erasing from the top left corner makes tmux keep the screen in its history.
	eraseBelow = "\r \x1b[J\r"
	// With wrapping off, wide characters cannot make a row take two lines and upset the count.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"

	maxAbove = 64 << 10
	// minBarScreen is the narrowest screen that has room for bars.
	minBarScreen = 60
	// minDetail is the least room worth giving to a detail. With less, it moves to a line of its own.
	minDetail = 40
)

// draw replaces the last frame. It leaves the cursor above the new one, where erasing downwards is right
// even after the terminal has been resized and has reflowed its lines.
func (v *View) draw(frame []string) {
	var out []byte
	if v.drawn {
		out = append(out, eraseBelow...)
	}
	out, v.above = append(out, v.above...), nil
	if v.drawn = len(frame) > 0; v.drawn {
		out = fmt.Appendf(out, "%s\n%s%s\x1b[%dA\r", wrapOff, strings.Join(frame, "\n"), wrapOn, len(frame))
	}
	v.out.Send(out)
}

func (v *View) frame() []string {
	if len(v.rows) == 0 {
		return nil
	}
	width, height := v.terminal.Size()
	room := max(1, height-3)
	rows := v.rows
	if len(rows) > room {
		rows = slices.Clone(rows)
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(a.tone, b.tone) })
		rows = rows[:room-1]
	}
	lines := []string{fit(v.heading(), width)}
	table := layOut(rows, width, v.terminal.Palette)
	table.detailBelow = table.detail < minDetail && 2*len(rows) <= room
	for _, r := range rows {
		lines = append(lines, table.lines(r)...)
	}
	if hidden := len(v.rows) - len(rows); hidden > 0 {
		lines = append(lines, fit(fmt.Sprintf("  and %d more", hidden), width))
	}
	return lines
}

func (v *View) heading() string {
	heading := string(cmp.Or(v.stage, result.StageRollout)) + ", " + words.Duration(time.Since(v.began).Truncate(time.Second))
	if len(v.rows) == 1 {
		return heading
	}
	statuses := make([]string, len(v.rows))
	for i, r := range v.rows {
		statuses[i] = r.status
	}
	slices.Sort(statuses)
	return heading + ": " + words.Tally(statuses)
}

// table holds the widths of the screen and of each column.
type table struct {
	screen, name, bar, status, left, detail int

	detailBelow bool
	palette     words.Palette
}

func layOut(rows []row, screen int, palette words.Palette) table {
	t := table{screen: screen, palette: palette}
	for _, r := range rows {
		t.name = max(t.name, utf8.RuneCountInString(r.name))
		t.status = max(t.status, min(utf8.RuneCountInString(r.status), screen/4))
		if !r.limit.IsZero() {
			// Room for the usual longest keeps the columns still as the time counts down.
			t.left = max(t.left, len(r.timeLeft()), len("9m59s left"))
		}
	}
	if screen >= minBarScreen {
		t.bar = chartWidth
	}
	taken := len("x ")
	for _, column := range []int{t.bar, t.status, t.left} {
		if column > 0 {
			taken += column + 2
		}
	}
	t.name = min(t.name, max(screen-taken, 8), max(screen/3, 32))
	t.detail = screen - taken - t.name - 2
	return t
}

func (t table) lines(r row) []string {
	line := words.Join("  ", pad(r.name, t.name), t.palette.Paint(r.tone, pad(t.picture(r), t.bar)),
		t.palette.Paint(r.tone, pad(r.status, t.status)), pad(r.timeLeft(), t.left))
	line = t.palette.Paint(r.tone, r.tone.Mark()) + " " + line
	if !t.detailBelow {
		return []string{safe.Console(strings.TrimRight(line+"  "+fit(r.detail, t.detail), " "))}
	}
	lines := []string{safe.Console(strings.TrimRight(line, " "))}
	if r.detail != "" && r.tone != words.Good {
		lines = append(lines, safe.Console("    "+fit(r.detail, t.screen-4)))
	}
	return lines
}

func (t table) picture(r row) string {
	if !r.hasBar {
		return r.chart
	}
	cells := func(share float64) int { return min(t.bar, max(0, int(share*float64(t.bar)))) }
	done := cells(r.done)
	started := max(done, cells(r.started))
	return strings.Repeat("█", done) + strings.Repeat("▒", started-done) + strings.Repeat("░", t.bar-started)
}

func fit(text string, width int) string {
	if utf8.RuneCountInString(text) <= width {
		return text
	}
	if width < 2 {
		return ""
	}
	// The end is kept: it holds a detail's fault, and what tells similar names apart.
	runes, end := []rune(text), width/2
	return string(runes[:width-1-end]) + "…" + string(runes[len(runes)-end:])
}

func pad(text string, width int) string {
	return fmt.Sprintf("%-*s", width, fit(text, width))
}
