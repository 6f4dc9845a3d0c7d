package phrase

import (
	"errors"
	"strings"
	"time"
)

// ErrZeroDuration is for a limit that cannot be turned off.
var ErrZeroDuration = errors.New("must be more than zero")

// ParseDuration takes a Go duration or bare seconds, from zero up. Its error continues a sentence that starts with
// the setting's name.
func ParseDuration(text string) (time.Duration, error) {
	if isBareNumber := strings.Trim(text, "+-.0123456789") == ""; isBareNumber {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	switch {
	case err != nil:
		return 0, errors.New("must be a duration such as 90s, 5m or 1h30m, or a number of seconds")
	case d < 0:
		return 0, errors.New("must not be negative")
	}
	return d, nil
}
