// Package testbed runs the rollout-gate binary against a real Kubernetes control plane on loopback.
//
//	func TestMain(m *testing.M) { os.Exit(testbed.Main(m)) }
//
//	func TestStalledUpdate(t *testing.T) {
//		ns := testbed.Shared(t).Namespace(t)
//		web := testbed.Deployment("web", 2, "shop/web:v1")
//		ns.Roll(web)
//		ns.SetImage(web, "shop/web:v2-unready")
//		ns.Gate("wait", "deploy/web", "--progress-deadline=5s").Require(result.DeadlineExceeded)
//	}
//
// The tag of an image says how its pods behave: see package [kubelet].
package testbed
