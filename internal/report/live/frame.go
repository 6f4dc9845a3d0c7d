package live

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// The space matters: erasing from the top left corner makes tmux keep the screen in its history.
	eraseBelow = "\r \x1b[J\r"
	// With wrapping off, wide characters cannot make a row take two lines and upset the count.
	wrapOff = "\x1b[?7l"
	wrapOn  = "\x1b[?7h"

	// maxAbove is how many bytes of printed lines may wait for the next frame.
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
	out = append(out, v.above...)
	v.above = nil
	v.drawn = len(frame) > 0
	if v.drawn {
		out = fmt.Appendf(out, "%s\n%s%s\x1b[%dA\r", wrapOff, strings.Join(frame, "\n"), wrapOn, len(frame))
	}
	v.out.Send(out)
}

func (v *View) frame() []string {
	if len(v.entries) == 0 {
		return nil
	}
	width, height := v.terminal.Size()
	room := max(1, height-3)
	entries := slices.Clone(v.entries)
	if len(entries) > room {
		slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.row.tone, b.row.tone) })
		entries = entries[:room-1]
	}
	rows := asTree(entries)
	lines := []string{words.Fit(v.heading(), width)}
	table := layOut(rows, width, v.terminal.Palette)
	withCause := 0
	for _, r := range rows {
		if r.cause != "" {
			withCause++
		}
	}
	table.causeBelow = len(rows)+withCause <= room
	table.detailBelow = table.detail < minDetail && 2*len(rows)+withCause <= room
	for _, r := range rows {
		lines = append(lines, table.lines(r)...)
	}
	if hidden := len(v.entries) - len(rows); hidden > 0 {
		lines = append(lines, words.Fit(fmt.Sprintf("  and %d more", hidden), width))
	}
	return lines
}

func (v *View) heading() string {
	elapsed := time.Since(v.began).Truncate(time.Second)
	heading := string(cmp.Or(v.stage, result.StageRollout)) + ", " + phrase.Duration(elapsed)
	if len(v.entries) == 1 {
		return heading
	}
	statuses := make([]string, len(v.entries))
	for i, e := range v.entries {
		statuses[i] = e.row.status
	}
	slices.Sort(statuses)
	return heading + ": " + words.Tally(statuses)
}

// table holds the widths of the screen and of each column.
type table struct {
	screen int
	name   int
	bar    int
	status int
	left   int
	detail int

	// detailBelow and causeBelow give those a line of their own.
	detailBelow bool
	causeBelow  bool
	palette     words.Palette
}

func layOut(rows []row, screen int, palette words.Palette) table {
	t := table{screen: screen, palette: palette}
	for _, r := range rows {
		t.name = max(t.name, uniseg.StringWidth(r.name))
		t.status = max(t.status, min(uniseg.StringWidth(r.status), screen/4))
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
	line := t.palette.Paint(r.tone, r.tone.Mark()) + " " + phrase.Join("  ",
		pad(r.name, t.name),
		t.palette.Paint(r.tone, pad(t.picture(r), t.bar)),
		t.palette.Paint(r.tone, pad(r.status, t.status)),
		pad(r.timeLeft(), t.left),
	)
	detail := r.detail
	if r.cause != "" && !t.causeBelow {
		detail = phrase.Join("; ", r.outageNote(), r.cause)
	}
	const indent = "    "
	var below []string
	switch {
	case !t.detailBelow:
		line += "  " + words.Fit(detail, t.detail)
	case detail != "" && r.tone != words.Good:
		below = append(below, indent+words.Fit(detail, t.screen-len(indent)))
	}
	if r.cause != "" && t.causeBelow {
		below = append(below, indent+t.palette.Paint(r.tone, words.Fit(safe.Console(r.cause), t.screen-len(indent))))
	}
	lines := append([]string{strings.TrimRight(line, " ")}, below...)
	for i := range lines {
		lines[i] = safe.Console(lines[i])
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

func pad(text string, width int) string { return words.Pad(words.Fit(text, width), width) }

// asTree sets a release's objects under it.
func asTree(entries []*entry) []row {
	var keys, parents []string
	for _, e := range entries {
		keys = append(keys, e.key)
		parents = append(parents, e.row.parent)
	}
	var rows []row
	for _, branch := range words.Tree(keys, parents) {
		r := entries[branch.Index].row
		r.name = branch.Prefix + r.name
		rows = append(rows, r)
	}
	return rows
}
