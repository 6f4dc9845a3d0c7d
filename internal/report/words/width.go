package words

import (
	"strings"

	"github.com/rivo/uniseg"
)

// Pad fills text with spaces up to a width in terminal cells.
func Pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-uniseg.StringWidth(text)))
}

// Fit cuts text to a width in terminal cells. It keeps the end, which is what tells similar names apart.
func Fit(text string, width int) string {
	total := uniseg.StringWidth(text)
	if total <= width {
		return text
	}
	if width < 2 {
		return ""
	}
	tailWidth := width / 3
	var head, tail strings.Builder
	column := 0
	for characters := uniseg.NewGraphemes(text); characters.Next(); column += characters.Width() {
		switch {
		case column+characters.Width() < width-tailWidth:
			head.WriteString(characters.Str())
		case column >= total-tailWidth:
			tail.WriteString(characters.Str())
		}
	}
	return head.String() + "…" + tail.String()
}
