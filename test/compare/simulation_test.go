package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// An experiment's times are seconds from the start of the comparison.
const (
	scrapeInterval = 30
	historyStart   = -900
	experimentEnd  = 600
)

// bounds are those of the Prometheus client libraries.
var bounds = [...]float64{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, math.Inf(1)}

// A change is what a release does to a service.
type change struct {
	name string
	// want is "pass", "fail" or "inconclusive".
	want string

	errorFactor   float64
	latencyFactor float64
	addedErrors   float64
	errorsFrom    float64
	slowShare     float64
	notFoundShare float64
	// rate replaces the requests a second of each pod, if it is not nil.
	rate *float64
}

func changes() []change {
	same := change{errorFactor: 1, latencyFactor: 1, errorsFrom: historyStart}
	vary := func(name, want string, edit func(*change)) change {
		c := same
		c.name = name
		c.want = want
		edit(&c)
		return c
	}
	return []change{
		vary("the same", "pass", func(*change) {}),
		vary("better", "pass", func(c *change) {
			c.errorFactor = 0.5
			c.latencyFactor = 0.8
		}),
		vary("errors up 2 points", "fail", func(c *change) { c.addedErrors = 0.02 }),
		vary("latency 1.7 x", "fail", func(c *change) { c.latencyFactor = 1.7 }),
		vary("8% of requests 10 x slower", "fail", func(c *change) { c.slowShare = 0.08 }),
		vary("errors up 6 points from minute 6", "fail", func(c *change) {
			c.addedErrors = 0.06
			c.errorsFrom = 300
		}),
		vary("a tenth turned into fast 404s", "fail", func(c *change) { c.notFoundShare = 0.1 }),
		vary("a few requests in all", "inconclusive", func(c *change) { c.rate = new(0.01) }),
		vary("only probes", "inconclusive", func(c *change) { c.rate = new(0.0) }),
	}
}

// A scrape is a pod's counters at one moment.
type scrape struct {
	at       float64
	served   float64
	notFound float64
	failed   float64
	seconds  float64
	buckets  [len(bounds)]float64
	probes   float64
}

type pod struct {
	name    string
	scrapes []scrape
}

// An experiment is one rollout of a simulated service.
type experiment struct {
	change    change
	namespace string
	alongside bool
	// labelsProbes is false for a service whose metrics have no label for the path.
	labelsProbes bool
	pods         []pod
}

// service is what all pods of an experiment share.
type service struct {
	random       *rand.Rand
	rate         float64
	medianTime   float64
	spread       float64
	errorShare   float64
	missingShare float64
	// load and latency drift, and have a factor for each second.
	load    []float64
	latency []float64
	outage  trouble
}

// trouble is a time in which more requests fail, and all are slower.
type trouble struct {
	from     float64
	until    float64
	errors   float64
	slowdown float64
}

func (t trouble) covers(second float64) bool { return second >= t.from && second < t.until }

func (s *service) between(low, high float64) float64 { return low + (high-low)*s.random.Float64() }

func (s *service) logBetween(low, high float64) float64 {
	return math.Exp(s.between(math.Log(low), math.Log(high)))
}

// drift wanders around 1 by that deviation, and forgets where it was in about five minutes.
func (s *service) drift(deviation float64) []float64 {
	keep := math.Exp(-1.0 / 300)
	level := deviation * s.random.NormFloat64()
	factors := make([]float64, experimentEnd-historyStart+1)
	for i := range factors {
		level = keep*level + deviation*math.Sqrt(1-keep*keep)*s.random.NormFloat64()
		factors[i] = math.Exp(level)
	}
	return factors
}

// simulate gives every other seed old pods that go on serving. Burstiness scales the errors that come in bursts.
func simulate(c change, seed uint64, burstiness float64) experiment {
	s := &service{random: rand.New(rand.NewPCG(seed, 17))}
	e := experiment{change: c, namespace: fmt.Sprint("shop-", seed), alongside: seed%2 == 0, labelsProbes: s.random.IntN(4) > 0}
	s.rate = s.between(10, 80)
	if c.rate != nil {
		s.rate = *c.rate
	}
	s.medianTime = s.logBetween(0.01, 0.3)
	s.spread = s.between(0.3, 0.8)
	s.errorShare = s.logBetween(0.0001, 0.01)
	s.missingShare = s.between(0, 0.03)
	s.load = s.drift(0.2)
	s.latency = s.drift(0.06)
	if e.alongside && s.random.IntN(3) == 0 {
		from := s.between(0, 540)
		s.outage = trouble{from: from, until: from + s.between(20, 120), errors: s.between(0.1, 0.6), slowdown: s.between(1, 4)}
	}
	unchanged := changes()[0]
	oldPods := 1 + s.random.IntN(4)
	for i := range oldPods {
		until := s.between(-30, 0)
		if e.alongside {
			until = experimentEnd
		}
		e.pods = append(e.pods, s.runPod(fmt.Sprintf("web-5d4b-pod%02d", i), unchanged, historyStart, until, burstiness))
	}
	newPods := 1 + s.random.IntN(4)
	for i := range newPods {
		// The comparison starts as the last new pod becomes ready.
		from := s.between(-45, 0) * float64(min(i, 1))
		e.pods = append(e.pods, s.runPod(fmt.Sprintf("web-7c9f-pod%02d", i), c, from, experimentEnd, burstiness))
	}
	return e
}

func (s *service) runPod(name string, c change, from, until, burstiness float64) pod {
	const (
		podSpread     = 0.05
		burstInterval = 300
		probesASecond = 0.2
	)
	p := pod{name: name}
	speed := math.Exp(podSpread * s.random.NormFloat64())
	share := math.Exp(podSpread * s.random.NormFloat64())
	nextScrape := math.Floor(from + s.between(1, scrapeInterval))
	// One pod in eight has its counters reset.
	resetAt := math.Floor(s.between(from, from+8*(until-from)))
	var counters scrape
	var burst trouble
	for second := math.Floor(from); second < until; second++ {
		if second == resetAt {
			counters = scrape{}
		}
		if second == nextScrape {
			counters.at = second
			snapshot := counters
			snapshot.probes = math.Floor(counters.probes)
			p.scrapes = append(p.scrapes, snapshot)
			nextScrape += scrapeInterval
		}
		if s.random.IntN(burstInterval) == 0 {
			burst = trouble{from: second, until: second + s.between(1, 8), errors: burstiness * s.between(0.02, 0.15)}
		}
		index := int(second - historyStart)
		median := s.medianTime * speed * s.latency[index] * c.latencyFactor
		errors := s.errorShare * c.errorFactor
		if second >= c.errorsFrom {
			errors += c.addedErrors
		}
		if burst.covers(second) {
			errors += burst.errors
		}
		if s.outage.covers(second) {
			errors += s.outage.errors
			median *= s.outage.slowdown
		}
		if age := second - from; age < 60 {
			median *= 3 - 2*age/60
		}
		counters.probes += probesASecond
		s.serveSecond(&counters, c, s.rate*share*s.load[index], median, errors)
	}
	return p
}

func (s *service) serveSecond(counters *scrape, c change, rate, median, errors float64) {
	for elapsed := s.random.ExpFloat64() / rate; elapsed < 1; elapsed += s.random.ExpFloat64() / rate {
		duration := median * math.Exp(s.spread*s.random.NormFloat64())
		if c.slowShare > 0 && s.random.Float64() < c.slowShare {
			duration *= 10
		}
		switch draw := s.random.Float64(); {
		case draw < errors:
			counters.failed++
		case draw < errors+s.missingShare+c.notFoundShare:
			counters.notFound++
			duration /= 20
		default:
			counters.served++
		}
		counters.seconds += duration
		first, _ := slices.BinarySearch(bounds[:], duration)
		for i := first; i < len(bounds); i++ {
			counters.buckets[i]++
		}
	}
}

// samples returns the experiment as a Prometheus client library would export it. The series of a status appears with
// its first request, and goes when the counters are reset.
func (e experiment) samples() *testbed.Samples {
	all := new(testbed.Samples)
	for _, p := range e.pods {
		labels := []string{"namespace=" + e.namespace, "pod=" + p.name}
		for _, s := range p.scrapes {
			if e.labelsProbes {
				s.export(all, append(labels, "path=/orders"))
				scrape{at: s.at}.withProbes(s.probes).export(all, append(labels, "path=/healthz"))
			} else {
				s.withProbes(s.probes).export(all, labels)
			}
		}
	}
	return all
}

func (s scrape) withProbes(count float64) scrape {
	const probeSeconds = 0.001
	s.served += count
	s.seconds += count * probeSeconds
	for i := range bounds {
		s.buckets[i] += count
	}
	return s
}

func (s scrape) export(all *testbed.Samples, labels []string) {
	add := func(name string, value float64, more ...string) {
		all.Add(name, moment(s.at), value, slices.Concat(labels, more)...)
	}
	for code, count := range map[string]float64{"200": s.served, "404": s.notFound, "500": s.failed} {
		if count > 0 {
			add("http_requests_total", count, "code="+code)
		}
	}
	add("http_request_duration_seconds_sum", s.seconds)
	add("http_request_duration_seconds_count", s.buckets[len(bounds)-1])
	for i, bound := range bounds {
		add("http_request_duration_seconds_bucket", s.buckets[i], fmt.Sprint("le=", bound))
	}
}
