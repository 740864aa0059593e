package decide

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/record"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/observe"
)

// rolledBack begins the description that Helm gives a rollback.
const rolledBack = "Rollback to "

// Refusal is Decide for the states that no render could change. It returns nil in all others.
func Refusal(r observe.Known, adopt bool) *Decision {
	refuse := func(state State, format string, args ...any) *Decision {
		return &Decision{State: state, Action: Refuse, Reason: fmt.Sprintf(format, args...)}
	}
	switch latest := r.History.Latest(); {
	case r.Record != nil && !r.Proven && (r.Record.Owner != r.Chart || !r.Record.Unrecorded):
		return refuse(OwnedElsewhere, "%s", OwnedBy(r.Release, r.Record.Owner, r.Chart))
	case r.Author() != observe.Helm:
		return nil
	case !adopt && r.Record != nil && strings.HasPrefix(r.Description, rolledBack):
		return refuse(Unmanaged, "Helm has changed release %s since the last update: its revision %d says %q. "+
			"To stay there, set `rollbackTo: %s`. To deploy the program's chart and values, set `adopt: true` for one update",
			r.Release, latest.Number, r.Description, strings.TrimPrefix(r.Description, rolledBack))
	case !adopt && r.Record != nil:
		return refuse(Unmanaged, "Helm has changed release %s since the last update: its revision %d says %q. "+
			"Set `adopt: true` to put the program's release back", r.Release, latest.Number, r.Description)
	case !adopt:
		return refuse(Unmanaged, "Helm manages a release %s (revision %d). Set `adopt: true` to take it over as it runs, "+
			"or give this chart another name or namespace", r.Release, latest.Number)
	case latest.Status.IsPending(), latest.Status == record.Uninstalling:
		return refuse(Unmanaged, "Helm's release %s is %s; let that finish, or run `helm rollback`, before adopting it", r.Release, latest.Status)
	}
	return nil
}

// OwnedBy words the refusal of a release that the chart with the URN theirs has.
func OwnedBy(owner object.Owner, theirs, ours string) string {
	them, us := resource.URN(theirs), resource.URN(ours)
	advice := fmt.Sprintf("if that stack is gone, delete the Secret chartwave.%s in namespace %s and set `adopt: true`", owner.Name, owner.Namespace)
	switch {
	case them == us:
		theirs += " in another stack of the same name, or in a state that this stack no longer has"
	case them.IsValid() && them.Stack() == us.Stack() && them.Project() == us.Project():
		advice = fmt.Sprintf("if this chart is that one renamed or moved, add the resource option `aliases: [%q]`", theirs)
	}
	return fmt.Sprintf("release %s belongs to %s. Give this chart another name or namespace; or, %s", owner, theirs, advice)
}
