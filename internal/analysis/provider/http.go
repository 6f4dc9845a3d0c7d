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
	maxRedirects   = 10
	defaultTimeout = 10 * time.Second
)

// service is an HTTP endpoint that is asked with a time limit and a size limit.
type service struct {
	address      *url.URL
	header       http.Header
	timeout      time.Duration
	client       *http.Client
	largeReplies ReplyQueue
	// proxy is nil unless the requests go through the API server.
	proxy *serviceProxy
	// authorize, if set, adds credentials to a request that is otherwise complete.
	authorize func(request *http.Request, body []byte) error
}

// endpoint holds the settings of a service.
type endpoint struct {
	// field names the address in an error.
	field    string
	address  string
	timeout  time.Duration
	insecure bool
	headers  []v1alpha1.WebMetricHeader
	oauth2   v1alpha1.OAuth2Config
	sigv4    v1alpha1.Sigv4Config
}

func newService(env Env, settings endpoint) (*service, error) {
	address, err := parseAddress(settings.field, settings.address)
	if err != nil {
		return nil, err
	}
	env.Redactor.AddURL(address)
	transport := &http.Transport{
		Proxy:             http.ProxyFromEnvironment,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: settings.insecure},
		ForceAttemptHTTP2: true,
		// A kept connection would go on reaching the pod that answered first, which may be an old one.
		DisableKeepAlives: true,
	}
	s := &service{
		address:      address,
		header:       http.Header{"User-Agent": {"rollout-gate"}},
		timeout:      settings.timeout,
		client:       &http.Client{CheckRedirect: checkRedirect, Transport: transport},
		largeReplies: env.LargeReplies,
	}
	if proxy := newServiceProxy(env.Cluster, address); proxy != nil && env.ViaCluster {
		if err := proxy.check(settings); err != nil {
			return nil, err
		}
		s.client.Transport = proxy
		s.proxy = proxy
	}
	if err := s.setHeaders(settings.headers); err != nil {
		return nil, err
	}
	return s, s.useOAuth2(settings.oauth2, env.Redactor)
}

// parseAddress does not quote a bad address, in which a password cannot be told from the rest.
func parseAddress(field, address string) (*url.URL, error) {
	if address == "" {
		return nil, fmt.Errorf("%s is missing", field)
	}
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fmt.Errorf("%s must be a URL that starts with http:// or https://, "+
			"with any special characters percent-encoded", field)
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

// query sends a request, and has read make a sample of the reply.
func (s *service) query(ctx context.Context, c call, read func(reply) (Sample, error)) (Sample, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	started := time.Now()
	timer := time.AfterFunc(s.timeout, func() { cancel(context.DeadlineExceeded) })
	defer timer.Stop()
	request, err := s.request(ctx, c)
	if err != nil {
		return Sample{}, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return Sample{}, s.describeError(ctx, err, s.timeout)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, largeReplyBytes))
	if err == nil && len(body) == largeReplyBytes {
		// The wait for other replies is not the server's fault, so it does not count against the timeout.
		timer.Stop()
		timeLeft := s.timeout - time.Since(started)
		if err := s.largeReplies.enter(ctx); err != nil {
			return Sample{}, s.describeError(ctx, err, s.timeout)
		}
		defer s.largeReplies.leave()
		timer.Reset(timeLeft)
		body, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(body), response.Body), maxReplyBytes+1))
	}
	if err != nil {
		return Sample{}, s.describeError(ctx, err, s.timeout)
	}
	if len(body) > maxReplyBytes {
		return Sample{}, fmt.Errorf("the reply from %s is larger than the limit of %d MiB", s.address.Host, maxReplyBytes>>20)
	}
	sample, err := read(reply{host: s.address.Host, status: response.StatusCode, body: body})
	sample.Text = excerpt(sample.Text)
	return sample, err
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

func (s *service) describeError(ctx context.Context, err error, timeout time.Duration) error {
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return fmt.Errorf("%s did not answer within %s", s.address.Host, timeout)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && looksLikeService(lookup.Name) {
		err = fmt.Errorf("%w (a Service's name resolves only inside its cluster; --via-cluster reaches it from outside)", err)
	}
	//nolint:errorlint // A dial error inside another error says which step failed, and stays.
	if dial, ok := err.(*net.OpError); ok && dial.Op == "dial" {
		err = dial.Err
	}
	return fmt.Errorf("cannot reach %s: %w", s.address.Host, err)
}

func looksLikeService(host string) bool {
	return strings.Contains(host+".", ".svc.") || strings.Count(host, ".") < 2
}
