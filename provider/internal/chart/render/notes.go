package render

import (
	"slices"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A Secret's shorter values are more often a user name or a port than a generated password.
const shortPassword = 8

// NotesShowSecret reports whether the notes show one of the secrets, or a password from one of the chart's own Secrets.
func (r *Result) NotesShowSecret(secrets *secrecy.Set) bool {
	notes := r.Output.Notes
	shows := func(value string) bool { return len(value) >= shortPassword && secrecy.Occurs(value, notes) }
	return notes != "" && (secrets.Reveals(notes) || slices.ContainsFunc(r.Everything(), func(o *object.Object) bool {
		return o.Is(object.Secret) && slices.ContainsFunc(secrecy.SecretData(o.Body), shows)
	}))
}
