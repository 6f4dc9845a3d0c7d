package provider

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
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"golang.org/x/net/http/httpguts"
)

const (
	maxReplyBytes  = 8 << 20
	maxRedirects   = 10
	defaultTimeout = 10 * time.Second
)

// service is an HTTP endpoint that is asked with a time limit and a size limit.
type service struct {
	address *url.URL
	header  http.Header
	timeout time.Duration
	client  *http.Client
	// authorize, if set, adds credentials to a request that is otherwise complete.
	authorize func(request *http.Request, body []byte) error
}

func newService(field, address string, timeout time.Duration, insecure bool) (*service, error) {
	parsed, err := parseAddress(field, address)
	if err != nil {
		return nil, err
	}
	return &service{
		address: parsed,
		header:  http.Header{"User-Agent": {"rollout-gate"}},
		timeout: timeout,
		client: &http.Client{
			CheckRedirect: checkRedirect,
			Transport: &http.Transport{
				Proxy:             http.ProxyFromEnvironment,
				TLSClientConfig:   &tls.Config{InsecureSkipVerify: insecure}, //nolint:gosec // The template asks for it.
				ForceAttemptHTTP2: true,
				// A kept connection would go on reaching the pod that answered first, which may be an old one.
				DisableKeepAlives: true,
			},
		},
	}, nil
}

// parseAddress does not quote a bad address, in which a password cannot be told from the rest.
func parseAddress(field, address string) (*url.URL, error) {
	if address == "" {
		return nil, fmt.Errorf("%s is missing", field)
	}
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fmt.Errorf("%s must be a URL that starts with http:// or https://, with any special characters percent-encoded", field)
	}
	return parsed, nil
}

// checkRedirect keeps headers from another host. Go does that only for those that it knows to be credentials.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("redirected more than %d times", maxRedirects)
	}
	first := earlier[0].URL
	if next.URL.Hostname() != first.Hostname() || first.Scheme == "https" && next.URL.Scheme != "https" {
		for name := range next.Header {
			if name != "Content-Type" && name != "Accept" && name != "User-Agent" {
				next.Header.Del(name)
			}
		}
	}
	return nil
}

func (s *service) setHeaders(headers []v1alpha1.WebMetricHeader) error {
	for _, header := range headers {
		// A Secret that was made from a file often ends in a line break.
		value := strings.TrimSpace(header.Value)
		if !httpguts.ValidHeaderFieldName(header.Key) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("header %q has a character that HTTP does not allow in its name or value", header.Key)
		}
		s.header.Set(header.Key, value)
	}
	return nil
}

type call struct {
	method string
	// path is added to the service's, and so is query.
	path        string
	query       url.Values
	contentType string
	body        []byte
}

type reply struct {
	host   string
	status int
	body   []byte
}

func (r reply) ok() bool { return r.status/100 == 2 }

// refusal quotes the whole body. It is shortened once its secrets are masked.
func (r reply) refusal() error {
	text := fmt.Sprintf("%s answered %d %s", r.host, r.status, http.StatusText(r.status))
	if body := bytes.TrimSpace(r.body); len(body) > 0 {
		return fmt.Errorf("%s: %s", text, body)
	}
	return errors.New(text)
}

func (r reply) unexpected(from string) error {
	if !r.ok() {
		return r.refusal()
	}
	return fmt.Errorf("%s did not answer as %s does; check the address. It sent: %s", r.host, from, bytes.TrimSpace(r.body))
}

func (s *service) ask(ctx context.Context, c call) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	request, err := s.request(ctx, c)
	if err != nil {
		return reply{}, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return reply{}, s.failure(ctx, err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if err != nil {
		return reply{}, s.failure(ctx, err)
	}
	if len(body) > maxReplyBytes {
		return reply{}, fmt.Errorf("the reply from %s is larger than the limit of %d MiB", s.address.Host, maxReplyBytes>>20)
	}
	return reply{host: s.address.Host, status: response.StatusCode, body: body}, nil
}

func (s *service) request(ctx context.Context, c call) (*http.Request, error) {
	address := *s.address
	if c.path != "" {
		address = *address.JoinPath(c.path)
	}
	if len(c.query) > 0 {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+c.query.Encode(), "&")
	}
	request, err := http.NewRequestWithContext(ctx, c.method, address.String(), bytes.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	request.Header = s.header.Clone()
	if c.contentType != "" {
		request.Header.Set("Content-Type", c.contentType)
	}
	if host := s.header.Get("Host"); host != "" {
		request.Host = host
	}
	if s.authorize != nil {
		err = s.authorize(request, c.body)
	}
	return request, err
}

func (s *service) failure(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%s did not answer within %s", s.address.Host, s.timeout)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && (strings.Contains(lookup.Name+".", ".svc.") || strings.Count(lookup.Name, ".") < 2) {
		err = fmt.Errorf("%w (a Service's name resolves only inside its cluster)", err)
	}
	if dial, ok := err.(*net.OpError); ok && dial.Op == "dial" { //nolint:errorlint // One inside another says which step failed.
		err = dial.Err
	}
	return fmt.Errorf("cannot reach %s: %w", s.address.Host, err)
}
