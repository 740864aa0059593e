package secrecy

import (
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPlaceholderKeepsTheShapeOfItsSecret(t *testing.T) {
	for secret, want := range map[any]any{
		"user:Pz9/@": "vtfs:Qa0/@", "!!!": "xxx", encode("a-long-password"): encode("b-mpoh-qbttxpse"), true: false, 1.0: 2.0, int64(1): int64(2),
	} {
		assert.Equal(t, want, SameShape(secret, ""))
	}
}

func TestTheOtherPlaceholderSharesNothing(t *testing.T) {
	for _, secret := range []string{"", "a:b", strings.Repeat("long-", 50)} {
		first, _ := OtherShape(secret, "first").(string)
		assert.Greater(t, len(first), len(secret))
		assert.NotContains(t, first, ":")
		assert.NotEqual(t, first, OtherShape(secret, "second"))
	}
}

func TestOnlyMarkedValuesAreReplaced(t *testing.T) {
	values := map[string]any{"plain": "a", "list": []any{"a", "a"}, "map": map[string]any{"a": "a", "none": nil}}
	marks := map[string]any{"list": []any{nil, true}, "map": true}
	assert.Equal(t, map[string]any{"plain": "a", "list": []any{"a", "b"}, "map": map[string]any{"a": "b", "none": nil}}, Replace(values, marks, SameShape))
	assert.Equal(t, values, Replace(values, map[string]any(nil), OtherShape))
}

func TestASecretIsTracedThroughAnyEncoding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		secret := make([]byte, 8+random.IntN(20))
		for i := range secret {
			secret[i] = "abcxyzABCXYZ0189"[random.IntN(16)]
		}
		for _, encode := range []func(string) string{strings.ToUpper, func(s string) string { return hex.EncodeToString([]byte(s)) }} {
			render := func(s string) string { return "user: shop\npassword: " + encode(s) + "\n" }
			assert.Equal(t, []string{encode(string(secret))}, Traces(render(string(secret)), render(shift(string(secret)))))
		}
	}
}

func TestATraceIsRedactedAndMarksNoField(t *testing.T) {
	var set Set
	set.Traces().AddStrings("postgresql")
	assert.Equal(t, "a [secret]", set.Redact("a postgresql"))
	assert.False(t, set.Reveals("postgresql"))
}
