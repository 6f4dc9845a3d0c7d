package observe_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/observe"
	"github.com/rollout-gate/rollout-gate/internal/redact"
)

const secret = "a-database-password"

// server answers in memory, so that the tests run on a fake clock.
type server struct {
	*observe.Observer
	handler http.HandlerFunc

	mu sync.Mutex
	// reads counts gets and lists.
	reads   int
	watches []*io.PipeWriter
}

func (s *server) CloseIdleConnections() {}

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	s.mu.Lock()
	if r.FormValue("watch") != "" {
		defer s.mu.Unlock()
		reader, writer := io.Pipe()
		s.watches = append(s.watches, writer)
		context.AfterFunc(r.Context(), func() { writer.CloseWithError(r.Context().Err()) })
		return &http.Response{StatusCode: http.StatusOK, Body: reader}, nil
	}
	s.reads++
	s.mu.Unlock()
	reply := httptest.NewRecorder()
	s.handler(reply, r)
	return reply.Result(), nil
}

func observing(t *testing.T, handler http.HandlerFunc, test func(*testing.T, *server)) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{handler: handler}
		client, err := apiserver.New(&rest.Config{Host: "http://cluster.invalid", Transport: s}, apiserver.Options{})
		require.NoError(t, err)
		redactor := redact.New()
		redactor.Add(secret)
		s.Observer = observe.New(t.Context(), client, observe.Options{PollInterval: time.Second, Redactor: redactor})
		defer s.Close()
		test(t, s)
	})
}

// drain returns the events of the next tenth of a second.
func (s *server) drain() (events []kube.Observation) {
	for end := time.After(100 * time.Millisecond); ; {
		select {
		case event := <-s.Events():
			events = append(events, event)
		case <-end:
			synctest.Wait()
			return events
		}
	}
}

func named(resource kube.Resource, count int) (queries []kube.Query) {
	for i := range count {
		queries = append(queries, kube.Query{Resource: resource, Namespace: "shop", Name: fmt.Sprint("web-", i)})
	}
	return queries
}

func selecting(format string, first, end int) (queries []kube.Query) {
	for i := first; i < end; i++ {
		queries = append(queries, kube.Query{Resource: kube.Pods, Namespace: "shop", Labels: fmt.Sprintf(format, i)})
	}
	return queries
}

// collection serves the objects from web-(size-1) down to web-0.
func collection(size int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		limit, err := strconv.Atoi(r.FormValue("limit"))
		if err != nil {
			fmt.Fprintf(w, `{"metadata":{"name":%q}}`, path.Base(r.URL.Path))
			return
		}
		var items []string
		for i := range min(limit, size) {
			items = append(items, fmt.Sprintf(`{"metadata":{"name":"web-%d"}}`, size-1-i))
		}
		next := ""
		if limit < size {
			next = "more"
		}
		fmt.Fprintf(w, `{"metadata":{"resourceVersion":"1","continue":%q},"items":[%s]}`, next, strings.Join(items, ","))
	}
}

// refusing answers some requests with an error.
func refusing(code int, applies func(*http.Request) bool, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if applies(r) {
			w.WriteHeader(code)
			return
		}
		next(w, r)
	}
}

func isList(r *http.Request) bool { return r.FormValue("limit") != "" }

func TestFetchingManyNames(t *testing.T) {
	for name, c := range map[string]struct {
		resource     kube.Resource
		handler      http.HandlerFunc
		reads, found int
	}{
		"takes one list":                      {kube.Deployments, collection(30), 1, 20},
		"finds absent objects in that list":   {kube.Deployments, collection(15), 1, 15},
		"gets those that a crowd keeps away":  {kube.Deployments, collection(205), 1 + 5, 20},
		"gets each under a role without list": {kube.Deployments, refusing(403, isList, collection(30)), 1 + 20, 20},
		"never lists the namespace's pods":    {kube.Pods, collection(30), 20, 20},
		"never lists the namespace's Secrets": {kube.Secrets, collection(30), 20, 20},
	} {
		t.Run(name, func(t *testing.T) {
			observing(t, c.handler, func(t *testing.T, s *server) {
				s.Fetch(named(c.resource, 20))
				events := s.drain()
				require.Len(t, events, 20)
				found := 0
				for _, event := range events {
					assert.Equal(t, kube.Loaded, event.Type)
					assert.True(t, event.Fetched)
					for _, object := range event.Objects {
						assert.Equal(t, event.Query.Name, object.Name)
						found++
					}
				}
				assert.Equal(t, c.found, found)
				assert.Equal(t, c.reads, s.reads)
			})
		})
	}
}

func TestOnlyLargeListsWaitForEachOther(t *testing.T) {
	for members, want := range map[int]int{10: 5, 100: 2} {
		var answer chan struct{}
		observing(t, func(w http.ResponseWriter, r *http.Request) {
			<-answer
			collection(0)(w, r)
		}, func(t *testing.T, s *server) {
			answer = make(chan struct{})
			var queries []kube.Query
			for _, key := range []string{"a", "b", "c", "d", "e"} {
				queries = append(queries, selecting(key+"=web-%d", 0, members)...)
			}
			s.Fetch(queries)
			synctest.Wait()
			assert.Equal(t, want, s.reads)
			close(answer)
			assert.Len(t, s.drain(), len(queries))
		})
	}
}

func TestARefusedSelector(t *testing.T) {
	tooLong := func(r *http.Request) bool { return strings.Count(r.FormValue("labelSelector"), ",") >= 5 }
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		want    kube.ObservationType
		reads   int
	}{
		"is halved while a proxy finds it too long": {refusing(414, tooLong, collection(0)), kube.Loaded, 1 + 2 + 4},
		"is asked for once if it is forbidden":      {refusing(403, isList, collection(0)), kube.Refused, 1},
	} {
		for verb, read := range map[string]func(*observe.Observer, []kube.Query){
			"fetch":  (*observe.Observer).Fetch,
			"follow": (*observe.Observer).Follow,
		} {
			t.Run(name+"/"+verb, func(t *testing.T) {
				observing(t, c.handler, func(t *testing.T, s *server) {
					read(s.Observer, selecting("app=a%d", 0, 20))
					events := s.drain()
					require.Len(t, events, 20)
					for _, event := range events {
						assert.Equal(t, c.want, event.Type)
					}
					assert.Equal(t, c.reads, s.reads)
				})
			})
		}
	}
}

func TestTargetsThatJoinOneByOneAreListedFewTimesEach(t *testing.T) {
	const targets = 200
	for _, format := range []string{"app=a%d", "key%d=a"} {
		observing(t, collection(0), func(t *testing.T, s *server) {
			loads := 0
			for i := range targets {
				s.Follow(selecting(format, i, i+1))
				loads += len(s.drain())
			}
			assert.GreaterOrEqual(t, loads, targets)
			assert.LessOrEqual(t, loads, 3*targets)
		})
	}
}

func TestADroppedQueryGetsNoMoreNewsFromASharedWatch(t *testing.T) {
	observing(t, collection(0), func(t *testing.T, s *server) {
		s.Follow(selecting("app=a%d", 0, 10))
		s.drain()
		s.Drop(selecting("app=a%d", 0, 1))
		require.Len(t, s.watches, 1)
		for i := range 2 {
			fmt.Fprintf(s.watches[0], `{"type":"ADDED","object":{"metadata":{"name":"p%d","labels":{"app":"a%[1]d"}}}}`, i)
		}
		events := s.drain()
		require.Len(t, events, 1)
		assert.Equal(t, "app=a1", events[0].Query.Labels)
	})
}

func TestBehindLastsUntilABurstIsTaken(t *testing.T) {
	const burst = 2000
	observing(t, collection(0), func(t *testing.T, s *server) {
		s.Follow(selecting("app=a%d", 0, 1))
		s.drain()
		require.False(t, s.Behind())

		go fmt.Fprint(s.watches[0], strings.Repeat(`{"type":"MODIFIED","object":{"metadata":{"name":"p"}}}`, burst))
		for range burst - 1 {
			<-s.Events()
			require.True(t, s.Behind())
		}
		assert.Len(t, s.drain(), 1)
		assert.False(t, s.Behind())
	})
}

func TestQueuedRepliesAreNoBacklogWhileNothingIsFollowed(t *testing.T) {
	observing(t, collection(20), func(t *testing.T, s *server) {
		s.Fetch(named(kube.Deployments, 20))
		<-s.Events()
		time.Sleep(time.Second)
		assert.True(t, s.Delivering())
		assert.False(t, s.Behind())
	})
}

func TestBehindCoversANewListUntilItFails(t *testing.T) {
	started := false
	slowThenDown := func(w http.ResponseWriter, r *http.Request) {
		if started {
			time.Sleep(5 * time.Second)
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		started = true
		collection(0)(w, r)
	}
	observing(t, slowThenDown, func(t *testing.T, s *server) {
		s.Follow(selecting("app=a%d", 0, 1))
		s.drain()
		fmt.Fprint(s.watches[0], `{"type":"ERROR","object":{"code":410}}`)
		time.Sleep(time.Second)
		assert.True(t, s.Behind())

		assert.Equal(t, kube.Lost, (<-s.Events()).Type)
		time.Sleep(time.Second)
		assert.False(t, s.Behind(), "the outage's own clock must be able to run")
	})
}

func TestAWarningComesOnceAndBeforeItsReply(t *testing.T) {
	warning := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Warning", `299 - "deprecated"`)
		collection(1)(w, r)
	}
	observing(t, warning, func(t *testing.T, s *server) {
		s.Fetch(named(kube.Deployments, 2))
		events := s.drain()
		require.Len(t, events, 3)
		assert.Equal(t, kube.Notice, events[0].Type)
		assert.Equal(t, "the API server warns: deprecated", events[0].Message)
	})
}

func TestASecretAtTheCutOfALogLineIsMasked(t *testing.T) {
	log := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("x", 989), " ", secret) }
	observing(t, log, func(t *testing.T, s *server) {
		s.Fetch([]kube.Query{{Resource: kube.Pods, Namespace: "shop", Name: "web", Log: kube.LogTail{Container: "app"}}})
		assert.Equal(t, strings.Repeat("x", 989)+" "+redact.Placeholder, (<-s.Events()).Log)
	})
}
