package live

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/time/rate"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// A change that brings nothing new gets a line once in repeatInterval, after the first repeatBurst.
	repeatInterval = 20 * time.Second
	repeatBurst    = 2
	// unseenBurst is how many targets say that they are out of sight, which all of them usually are at once.
	unseenBurst = 10
	// maxWords ends the novelty of a message whose wording never settles.
	maxWords = 200
)

// wordSet holds the words that have been shown, to tell a message that says something new from one in which only
// a count, a time or a pod's name differs.
type wordSet []string

// unseen returns the words of text that are not in the set. A word with a digit in it does not count.
func (s wordSet) unseen(text string) []string {
	if len(s) >= maxWords {
		return nil
	}
	var fresh []string
	for word := range strings.FieldsSeq(text) {
		word = strings.TrimFunc(word, unicode.IsPunct)
		if !slices.Contains(s, word) && !strings.ContainsFunc(word, unicode.IsDigit) {
			fresh = append(fresh, word)
		}
	}
	return fresh
}

func (s *wordSet) add(text string) { *s = append(*s, s.unseen(text)...) }

// lineLimiter decides which states of one row get a line in a log. Progress and news always do. A row that only
// goes back and forth gets a few lines a minute.
type lineLimiter struct {
	logged  row
	words   wordSet
	best    result.Replicas
	steps   map[string]bool
	repeats *rate.Limiter
	// unseen is shared by all rows.
	unseen *rate.Limiter
}

func newUnseenLimiter() *rate.Limiter {
	return rate.NewLimiter(rate.Every(repeatInterval), unseenBurst)
}

func newLineLimiter(unseen *rate.Limiter) *lineLimiter {
	return &lineLimiter{
		unseen:  unseen,
		steps:   map[string]bool{},
		repeats: rate.NewLimiter(rate.Every(repeatInterval), repeatBurst),
	}
}

// admit reports whether r gets a line now, and then takes it as logged. Ask again later about one that did not.
func (l *lineLimiter) admit(r row, elapsed time.Duration) bool {
	if r.status == l.logged.status && r.detail == l.logged.detail {
		return false
	}
	// The run's time, rather than the clock's, gives a replay the lines of the run that it repeats.
	now := time.Unix(0, 0).Add(elapsed)
	allowed := true
	switch {
	case r.status == string(result.StateUnseen):
		allowed = l.unseen.AllowN(now, 1)
	case !l.isNews(r):
		allowed = l.repeats.AllowN(now, 1)
	}
	if !allowed {
		return false
	}
	if l.logged.status == "" {
		l.best = r.replicas
	}
	l.best.Updated = max(l.best.Updated, r.replicas.Updated)
	l.best.Available = max(l.best.Available, r.replicas.Available)
	l.best.Old = min(l.best.Old, r.replicas.Old)
	l.steps[r.step] = true
	l.words.add(r.status + " " + r.detail)
	l.logged = r
	return true
}

func (l *lineLimiter) isNews(r row) bool {
	now := r.replicas
	progress := now.Updated > l.best.Updated || now.Available > l.best.Available || now.Old < l.best.Old
	verdict := r.finished && r.status != l.logged.status
	return progress || verdict || !l.steps[r.step] || len(l.words.unseen(r.status+" "+r.detail)) > 0
}
