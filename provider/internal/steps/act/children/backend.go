package children

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/order/plan"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/inventory"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/act/backend"
	"github.com/chartwave/pulumi-chartwave/provider/internal/steps/check"
)

// Backend implements backend.Backend with every node as a child.
type Backend struct{ *Base }

// New makes the backend.
func New(config Config) Backend {
	return Backend{NewBase(config, func(*plan.Node) bool { return true })}
}

// large is the number of objects from which a self-managed backend takes most of an update's time.
const large = 100

// Review implements backend.Backend. It adds what concerns a chart that leaves compact mode, or should enter it.
func (b Backend) Review(ctx context.Context, r check.Facts, checked *check.Result) (backend.Findings, error) {
	findings, err := b.Base.Review(ctx, r, checked)
	b.upserts = b.upserts || slices.Contains(b.Stack.Providers, b.Registrar.Kube.UpsertProviderName())
	switch holder, objects := b.Stack.Holder, len(checked.Operations.Wanted); {
	case holder != nil:
		note := "leaving compact mode: the objects shown as created, and as deleted from the Objects resource, are kept"
		if holder.State.Protected {
			b.held = append(b.held, holder.Entry)
			note += ". That resource is protected, so it takes a second update to drop it from the state"
		}
		findings.Notes, findings.Lags = slices.Insert(findings.Notes, 0, note), true
	case b.Registrar.Chart.SelfManaged && r.Decision.New && objects >= large && r.Cluster.Online():
		findings.Notes = append(findings.Notes,
			fmt.Sprintf("this backend rewrites the whole state for each of the chart's %d objects; `compact: true` is much faster", objects))
	}
	return findings, err
}

// Record implements backend.Backend. Each child's own step has done that.
func (Backend) Record(context.Context, inventory.Inventory) (bool, error) { return true, nil }
