package flux

import (
	"cmp"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

const sourceGroup = "source.toolkit.fluxcd.io"

type sourceReference struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (ref sourceReference) String() string { return strings.ToLower(ref.Kind) + "/" + ref.Name }

func (ref sourceReference) query(owner *kube.Object) kube.Query {
	plural := strings.Replace(strings.ToLower(ref.Kind)+"s", "repositorys", "repositories", 1)
	return kube.Query{Resource: kube.Resource{Group: sourceGroup, Plural: plural}, Namespace: cmp.Or(ref.Namespace, owner.Namespace), Name: ref.Name}
}

type sourceObject struct {
	Spec struct {
		address
		Suspend bool `json:"suspend"`
		// SourceRef is what a HelmChart is built from.
		SourceRef sourceReference `json:"sourceRef"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64               `json:"observedGeneration"`
		Conditions         workload.Conditions `json:"conditions"`
		// BuiltFrom is the revision of SourceRef that a HelmChart has taken up.
		BuiltFrom string `json:"observedSourceArtifactRevision"`
		Artifact  struct {
			Revision       string    `json:"revision"`
			LastUpdateTime time.Time `json:"lastUpdateTime"`
			Metadata       struct {
				Origin string `json:"org.opencontainers.image.revision"`
			} `json:"metadata"`
		} `json:"artifact"`
	} `json:"status"`
}

// source is where a release's next revision comes from. A push changes nothing in the release itself, so only
// its source shows that it is behind.
type source struct {
	ref sourceReference
	// revision is what it has fetched, and origin the commit that an OCI artifact was made from. Both may be empty.
	revision string
	origin   string
	// head is what it follows, or what a HelmChart's own source does.
	head workload.Head
	// outdated says that it has yet to fetch what its spec now names or a release above has, or to build what its own
	// source now has.
	outdated bool
	// awaits is the message for one that is behind a release above.
	awaits    string
	unread    bool
	suspended bool
	failure   workload.Condition
	// upstreamObstacle is that of the source which a HelmChart is built from.
	upstreamObstacle *progress.Obstacle
}

// readSource returns false if the reading cannot go on without a source that the gate may not read.
func readSource(view workload.View, owner *kube.Object, ref sourceReference, r *workload.Reading) (source, bool, error) {
	s := source{ref: ref}
	if ref.Name == "" {
		return s, true, nil
	}
	query := ref.query(owner)
	objects, known := view.LookUp(query)
	awaited := view.Awaited()
	if !known && awaited.Revision == "" && awaited.After == "" {
		return s, !r.Require(view, query, "whether a later revision is on its way"), nil
	}
	s.unread = !known
	if len(objects) == 0 {
		return s, true, nil
	}
	object, err := kube.Decode[sourceObject](objects[0])
	if err != nil {
		return s, false, err
	}
	s.revision = object.Status.Artifact.Revision
	s.origin = object.Status.Artifact.Metadata.Origin
	s.suspended = object.Spec.Suspend
	// An ExternalArtifact has no observedGeneration.
	s.outdated = object.Status.ObservedGeneration != 0 && object.Status.ObservedGeneration < objects[0].Generation
	if ready := object.Status.Conditions.Get("Ready"); ready.IsFalse() {
		s.failure = ready
	}
	s.head = object.Spec.head(ref.Kind)
	s.head.Revisions = []string{hashOf(s.revision)}
	s.head.SeenBy = object.Status.Artifact.LastUpdateTime
	if from := object.Spec.SourceRef; ref.Kind == "HelmChart" && (from.Kind == "GitRepository" || from.Kind == "Bucket") {
		upstream, usable, err := readSource(view, objects[0], from, r)
		s.followUpstream(upstream, object)
		return s, usable, err
	}
	usable := s.compareWith(awaited.Heads, r)
	return s, usable, nil
}

// followUpstream is for a chart that is built from files. The commit that changes it may reach a Kustomization first.
func (s *source) followUpstream(upstream source, chart *sourceObject) {
	isBehind := upstream.outdated || upstream.revision != "" && upstream.revision != chart.Status.BuiltFrom
	isBuilding := chart.Status.Conditions.Get("Reconciling").IsTrue() && !s.failure.Exists()
	s.outdated = s.outdated || isBehind || isBuilding
	s.head = upstream.head
	s.awaits = upstream.awaits
	s.upstreamObstacle = upstream.obstacle()
}

// obstacle is nil if the source can fetch.
func (s source) obstacle() *progress.Obstacle {
	switch {
	case s.suspended:
		return &progress.Obstacle{Pause: true, Reason: reasonSuspended, Message: "spec.suspend is set on " + s.ref.String()}
	case s.failure.Exists():
		return &progress.Obstacle{Reason: cmp.Or(s.failure.Reason, "SourceNotReady"), Message: s.ref.String() + ": " + s.failure.Text()}
	}
	return s.upstreamObstacle
}
