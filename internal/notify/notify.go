// Package notify posts a run's verdict to webhooks. A webhook's URL is its credential, so no error shows any of it.
package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	slackPrefix = "slack+"
	maxTries    = 3
	// firstDelay doubles with each try.
	firstDelay = 500 * time.Millisecond
	tryTimeout = 5 * time.Second
	// timeLimit bounds all tries together, so that a webhook cannot hold up a pipeline.
	timeLimit = 15 * time.Second
	// shortestSecret keeps a path such as /hook from being masked in every message.
	shortestSecret = 12
	maxReplyBytes  = 64
)

// Webhook is an address to post to.
type Webhook struct {
	address *url.URL
	slack   bool
}

// Parse returns an error that continues a sentence that starts with the setting's name.
func Parse(text string) (Webhook, error) {
	text, slack := strings.CutPrefix(strings.TrimSpace(text), slackPrefix)
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return Webhook{}, errors.New("must be a URL that starts with https://, http:// or slack+https://")
	}
	// The first server would be sent the second URL, which is a secret.
	if strings.ContainsAny(text, " \t") || strings.Contains(text, ",http") || strings.Contains(text, ","+slackPrefix) {
		return Webhook{}, errors.New("must be one URL; repeat the flag, or write one URL on each line")
	}
	return Webhook{address: address, slack: slack}, nil
}

// Secrets returns the texts that no output may show.
func (w Webhook) Secrets() []string {
	password, _ := w.address.User.Password()
	secrets := []string{w.address.String(), w.address.EscapedPath(), w.address.RawQuery, password}
	return slices.DeleteFunc(secrets, func(secret string) bool { return len(secret) < shortestSecret })
}

// Send posts the result to all webhooks at once, and returns a warning for each that did not take it.
func Send(ctx context.Context, webhooks []Webhook, r *result.Result) []string {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	warnings := make([]string, len(webhooks))
	var posts sync.WaitGroup
	for i, webhook := range webhooks {
		body, err := webhook.render(r)
		posts.Go(func() {
			if err == nil {
				err = webhook.deliver(ctx, body)
			}
			if err != nil {
				warnings[i] = fmt.Sprintf("--notify: the verdict was not delivered to webhook %d of %d: %v", i+1, len(webhooks), err)
			}
		})
	}
	posts.Wait()
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
}

func (w Webhook) render(r *result.Result) ([]byte, error) {
	if w.slack {
		return render.Slack(r)
	}
	return render.JSONWithoutLogs(r)
}

// failure is a try that did not deliver.
type failure struct {
	message    string
	temporary  bool
	retryAfter time.Duration
}

func (w Webhook) deliver(ctx context.Context, body []byte) error {
	deadline, _ := ctx.Deadline()
	delay := firstDelay
	for try := 1; ; try++ {
		failed := w.post(ctx, body)
		if failed == nil {
			return nil
		}
		wait := max(delay, failed.retryAfter)
		switch {
		case !failed.temporary:
			return errors.New(failed.message)
		case failed.retryAfter > time.Until(deadline):
			return fmt.Errorf("%s, and asked for a wait of %s", failed.message, phrase.Duration(failed.retryAfter))
		case try == maxTries:
			return fmt.Errorf("%s, on the last of %d tries", failed.message, maxTries)
		}
		if !apiserver.Sleep(ctx, wait) {
			return errors.New(failed.message)
		}
		delay *= 2
	}
}

func (w Webhook) post(ctx context.Context, body []byte) *failure {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.address.String(), bytes.NewReader(body))
	if err != nil {
		return &failure{message: "its URL cannot be used"}
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "rollout-gate")
	client := http.Client{
		Timeout: tryTimeout,
		// A redirect would turn the POST into a GET, whose success would pass for a delivery.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return connectionFailure(err)
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	return w.refusal(response)
}

// connectionFailure does not quote the error, which holds the address.
func connectionFailure(err error) *failure {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unresolved := errors.AsType[*net.DNSError](err)
	netError, isNetError := errors.AsType[net.Error](err)
	switch {
	case untrusted:
		return &failure{message: "its certificate is not trusted"}
	case unresolved:
		return &failure{message: "its host name could not be resolved", temporary: true}
	case errors.Is(err, syscall.ECONNREFUSED):
		return &failure{message: "it refused the connection", temporary: true}
	case errors.Is(err, context.Canceled), isNetError && netError.Timeout():
		return &failure{message: "it did not answer in time", temporary: true}
	default:
		return &failure{message: "the connection failed", temporary: true}
	}
}

// refusal reads an error status. Slack limits the rate with 429 and a Retry-After in seconds:
// https://docs.slack.dev/apis/web-api/rate-limits
func (w Webhook) refusal(response *http.Response) *failure {
	code := response.StatusCode
	failed := &failure{
		message:   strings.TrimSpace(fmt.Sprintf("it answered %d %s", code, http.StatusText(code))),
		temporary: code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= http.StatusInternalServerError,
	}
	// Slack names the cause in one word, such as channel_is_archived. Any other reply may echo the URL.
	reply, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if regexp.MustCompile(`^[a-z]+(_[a-z]+)+$`).Match(reply) && !strings.Contains(w.address.String(), string(reply)) {
		failed.message += " (" + string(reply) + ")"
	}
	retryAfter := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(retryAfter, 10, 32); err == nil {
		failed.retryAfter = time.Duration(seconds) * time.Second
	} else if date, err := http.ParseTime(retryAfter); err == nil {
		failed.retryAfter = time.Until(date)
	}
	return failed
}
