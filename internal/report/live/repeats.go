package live

import (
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
	// maxWords ends the novelty of a message whose wording never settles.
	maxWords = 200
)

// wordSet holds the words that have been shown, to tell a message that says something new from one in which only
// a count, a time or a pod's name differs.
type wordSet map[string]bool

// unseen returns the words of text that are not in the set. A word with a digit in it does not count.
func (s wordSet) unseen(text string) []string {
	if len(s) >= maxWords {
		return nil
	}
	var fresh []string
	for word := range strings.FieldsSeq(text) {
		word = strings.TrimFunc(word, unicode.IsPunct)
		if !s[word] && !strings.ContainsFunc(word, unicode.IsDigit) {
			fresh = append(fresh, word)
		}
	}
	return fresh
}

func (s wordSet) add(text string) {
	for _, word := range s.unseen(text) {
		s[word] = true
	}
}

// lineLimiter decides which states of one row get a line in a log. Progress and news always do. A row that only
// goes back and forth gets a few lines a minute.
type lineLimiter struct {
	logged  row
	words   wordSet
	best    result.Replicas
	steps   map[string]bool
	repeats *rate.Limiter
}

func newLineLimiter() *lineLimiter {
	return &lineLimiter{
		words:   wordSet{},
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
	allowed := l.isNews(r) || l.repeats.AllowN(time.Unix(0, 0).Add(elapsed), 1)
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
