package render

import (
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A Secret's shorter values are more often a user name or a port than a generated password.
const shortPassword = 8

// NotesShowSecret reports whether the notes show one of the secrets, or a password from one of the chart's own Secrets.
func (r *Result) NotesShowSecret(secrets *secrecy.Set) bool {
	notes := r.Output.Notes
	// What a stand-in stands for, such as a host's name, is seldom as short as the stand-in.
	shows := func(value string) bool {
		return (len(value) >= shortPassword || strings.Contains(value, StandIns[0])) && secrecy.Occurs(value, notes)
	}
	return notes != "" && (secrets.Reveals(notes) || slices.ContainsFunc(r.Everything(), func(o *object.Object) bool {
		return o.Is(object.Secret) && slices.ContainsFunc(secrecy.SecretData(o.Body), shows)
	}))
}
