package engine_test

import (
	"testing"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestAListOfAwaitedRevisions(t *testing.T) {
	awaiting := func(list string) func(*run) {
		return func(r *run) {
			r.settings.Policy.Revision = list
			r.put("widgets", widgetIs("api", "Complete", `revision: "3"`), widgetIs("web", "Complete", `revision: "7"`)).start()
		}
	}
	both := []string{"api", "web"}
	tell(t, []story{
		{name: "as the gate writes it", targets: both, play: awaiting("widget/api=3,widget/web=7"), outcome: result.Succeeded},
		{name: "as the manual's jq writes it", targets: both, play: awaiting("shop/Widget/api=3,shop/Widget/web=7"), outcome: result.Succeeded},
		{name: "for more targets than the run has", targets: []string{"web"}, play: awaiting("widget/api=3,widget/web=7"), outcome: result.Succeeded},
		{name: "with a misspelled name", targets: both, play: awaiting("widget/api=3,widgets/web=8"), outcome: result.Invalid, message: "no entry for widget/web"},
	})
}
