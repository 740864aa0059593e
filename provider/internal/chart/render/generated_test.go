package render

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

func TestGeneratedTextIsKeptAndTheRestChanges(t *testing.T) {
	pem := func(body string) string { return "-----BEGIN KEY-----\nsame\n" + body + "\n-----END KEY-----\n" }
	const refused = "refused"
	for _, c := range [][4]string{
		{"aaa", "bbb", "any thing!", "any thing!"},
		{"host=new token=aaa", "host=new token=bbb", "host=old token=live", "host=new token=live"},
		{"host: new\nport: 1\ntoken: aaa\n", "host: new\nport: 1\ntoken: bbb\n", "token: live\nhost: old", "host: new\nport: 1\ntoken: live\n"},
		{pem("aaa"), pem("bbb\nmore"), pem("live\nand\nlonger"), pem("live\nand\nlonger")},
		{"at 2026-12-26 10:00:01.5 +0000 UTC m=+1.2", "at 2026-12-26 10:00:02.6 +0000 UTC m=+2.3", "at 2024-01-01 00:00:00 +0000 UTC",
			"at 2024-01-01 00:00:00 +0000 UTC"},
		{"password: a!b", "password: c#d%", "password: l(i)ve", "password: l(i)ve"},
		{"host=new password=a!b", "host=new password=c#d%", "host=old password=l(i)ve", refused},
		{"host=new port=1 token=aaa", "host=new port=1 token=bbb", "host=new token=live", refused},
		{"a: aaa\nb: aaa\n", "a: bbb\nb: bbb\n", "a: live\n", refused},
	} {
		merged, ok := mergeText(c[0], c[1], c[2])
		if !ok {
			merged = refused
		}
		assert.Equal(t, c[3], merged, c[0])
	}
}

func TestARandomValueInUnchangedTextIsAlwaysKept(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		// Letters and digits, or all that randAscii draws from.
		low, span := []int{'a', ' '}[seed%2], []int{26, 95}[seed%2]
		form := []string{"%s", "user:%s", "url = db://u:%s@host/db\nmode = on\n"}[seed%3]
		var texts [3]string
		for i := range texts {
			drawn := make([]byte, 16)
			for j := range drawn {
				drawn[j] = byte(low + random.IntN(span))
			}
			texts[i] = fmt.Sprintf(form, drawn)
		}
		merged, ok := mergeText(texts[0], texts[1], texts[2])
		require.True(t, ok, "seed %d: %q", seed, texts)
		require.Equal(t, texts[2], merged, "seed %d: %q", seed, texts)
	}
}

func TestAChecksumIsKeptOnlyIfWhatItSumsStays(t *testing.T) {
	release := func(host, token string) []*object.Object {
		return objecttest.Objects("ConfigMap c {data: {host: "+host+", token: "+token+"}}",
			"Deployment d {spec: {template: {metadata: {annotations: {checksum: "+host+token+"}}, spec: {volumes: [{configMap: {name: c}}]}}}}")
	}
	live := object.Index(release("old", "live"))
	for host, checksum := range map[string]string{"old": "oldlive", "new": "newaaa"} {
		first := &Result{Objects: release(host, "aaa")}
		pins, err := first.Generated(&Result{Objects: release(host, "bbb")}, func(o *object.Object) (object.Fields, error) { return live[o.ID].Body, nil })
		require.NoError(t, err)
		pinned := first.Pinned(pins).Objects
		assert.Equal(t, []string{"live", checksum}, []string{pinned[0].Body.Str("data", "token"), pinned[1].Body.PodTemplate().Annotation("checksum")})
		assert.Equal(t, release(host, "aaa"), first.Objects, "what was rendered stays as rendered")
	}
}
