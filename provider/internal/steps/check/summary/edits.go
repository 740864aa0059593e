package summary

import (
	"fmt"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/release/operation"
)

// undoneEdits shows what a write takes back. No diff does, since the engine compares with its state and not with the cluster.
func (r Update) undoneEdits(op *operation.Operation) string {
	heading := fmt.Sprintf("%s was edited, and takes the chart's values again: %s", op.ID, drift.Describe(op.Edits))
	secrets := []*secrecy.Set{r.Checked.Secrets, r.Checked.Secrets.Traces()}
	fields := comparison{secrets: secrets, hiddenPaths: op.Wanted.Node.Hidden, sensitive: func(path string) bool {
		return op.Is(object.Secret) || credential.MatchString(path)
	}}
	for _, edit := range op.Edits {
		fields.compare(edit.Live, drift.At(op.Wanted.Body, edit.Path), edit.Path)
	}
	if len(fields.lines) == 0 {
		return heading
	}
	return fields.under(heading)
}
