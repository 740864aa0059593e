package secrecy

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAStandInKeepsTheShapeOfItsSecret(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString
	for secret, want := range map[string]string{
		"user:Pz9/@": "vtfs:Qa0/@", "!!!": "xxx", encoded([]byte("a-long-password")): encoded([]byte("b-mpoh-qbttxpse")),
	} {
		assert.Equal(t, want, StandIn(secret))
	}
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
			pieces, aligned := Traces(render(string(secret)), render(StandIn(string(secret))), render(string(secret)))
			assert.Equal(t, []string{encode(string(secret))}, pieces)
			assert.True(t, aligned)
		}
	}
}

func TestWhatIsMerelyGeneratedIsNoTrace(t *testing.T) {
	pieces, _ := Traces("id: k3j4h5g6f7", "id: a9s8d7f6g5", "id: q1w2e3r4t5")
	assert.Empty(t, pieces)
	assert.Contains(t, GeneratedPasswords("postgres://shop:k3j4h5g6f7@db", "postgres://shop:q1w2e3r4t5@db"), "k3j4h5g6f7")
	assert.Empty(t, GeneratedPasswords("a-fixed-password", "a-fixed-password"))
}
