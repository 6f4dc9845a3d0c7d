package analysis

import "strings"

// The lengths, in bytes, at which text from a provider is cut.
const (
	longestValue = 2000
	longestError = 500
	longestLog   = 8000
	longestQuery = 4000
)

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func shorten(text string, limit int) string {
	if len(text) <= limit {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// shortenLog keeps the first line, which sums up, and the end of the rest, which is a log.
func shortenLog(text string) string {
	summary, log, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if len(log) > longestLog {
		log = "…" + log[len(log)-longestLog:]
	}
	return strings.TrimSpace(shorten(summary, longestError) + "\n" + strings.ToValidUTF8(log, ""))
}
