package observe

import "strings"

const (
	maxLogLine = 1000
	maxLogTail = 16 << 10
)

// clipLog keeps the end of a log, and the start of each line in it.
func clipLog(log string) string {
	lines := strings.Split(strings.TrimRight(log, "\r\n"), "\n")
	size := 0
	first := len(lines)
	for ; first > 0; first-- {
		line := strings.TrimSuffix(lines[first-1], "\r")
		if len(line) > maxLogLine {
			line = line[:maxLogLine] + "…"
		}
		size += len(line) + 1
		if size > maxLogTail {
			break
		}
		lines[first-1] = strings.ToValidUTF8(line, "\uFFFD")
	}
	return strings.Join(lines[first:], "\n")
}
