package render

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object/objecttest"
)

// withKeys is a render of one Secret, whose keys are named 0, 1 and so on.
func withKeys(values ...string) *Result {
	secret := objecttest.Objects("Secret s")[0]
	for i, value := range values {
		secret.Body.Set(encoded(value), "data", fmt.Sprint(i))
	}
	return &Result{Objects: []*object.Object{secret}}
}

// kept gives the keys of fresh once they have the values of last.
func kept(last, fresh, repeat *Result, passwords ...string) (values []string, warnings []string) {
	keeper := &Keeper{Last: last, Passwords: passwords, Live: func(*object.Object) (object.Fields, bool) { return last.Objects[0].Body, false }}
	s := keeper.Keep(fresh, repeat)
	body := s.object(fresh.Objects[0])
	for i := range len(body.Map("data")) {
		values = append(values, secretValue(body, fmt.Sprint(i)))
	}
	return values, s.Warnings(nil)
}

func TestEveryKindOfRandomTextIsKept(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	draw := func(alphabet string, n int) string {
		drawn := make([]byte, n)
		for i := range drawn {
			drawn[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(drawn)
	}
	var ascii, binary []byte
	for c := range 256 {
		if binary = append(binary, byte(c)); ' ' <= c && c <= '~' {
			ascii = append(ascii, byte(c))
		}
	}
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	for name, generate := range map[string]func() string{
		"randAlphaNum": func() string { return draw(alphanumeric, 10) }, "randNumeric": func() string { return draw("0123456789", 8) },
		"randAscii": func() string { return draw(string(ascii), 24) }, "binary": func() string { return draw(string(binary), 32) },
		"randBytes": func() string { return encoded(draw(string(binary), 32)) }, "with a prefix": func() string { return "shop-key-" + draw(alphanumeric, 12) },
		"in a file": func() string {
			return fmt.Sprintf("user: shop\npassword: %s\nsalt: %s\n", draw(alphanumeric, 12), draw(alphanumeric, 8))
		},
	} {
		for range 500 {
			live := generate()
			values, warnings := kept(withKeys(live), withKeys(generate()), withKeys(generate()))
			require.Equal(t, []string{live}, values, name)
			require.Empty(t, warnings, name)
		}
	}
}

func TestWhatTheChartChangesBesideAPasswordGoesThrough(t *testing.T) {
	url := func(password, host string) string { return "redis://:" + password + "@" + host }
	values, _ := kept(withKeys("OldPassword1", url("OldPassword1", "a")),
		withKeys("NewPassword1", url("NewPassword1", "b:1/2"), encoded("x:NewPassword1")),
		withKeys("2drowssaPweN", url("2drowssaPweN", "b:1/2"), encoded("x:2drowssaPweN")))
	assert.Equal(t, []string{"OldPassword1", url("OldPassword1", "b:1/2"), encoded("x:OldPassword1")}, values)

	values, warnings := kept(withKeys("customer-aaaaaaaa"), withKeys("operator-bbbbbbbb"), withKeys("operator-cccccccc"))
	assert.Equal(t, []string{"operator-bbbbbbbb"}, values)
	assert.Len(t, warnings, 1)

	now := time.Now()
	at := func(days int) string { return now.AddDate(0, 0, days).Format(time.RFC3339) }
	values, _ = kept(withKeys(at(-3)), withKeys(at(0)), withKeys(at(400)))
	assert.Equal(t, []string{at(0)}, values, "the time is no password")
}

func TestAHashStaysOnlyWhileItIsOfTheRightPassword(t *testing.T) {
	hash := func(password string) string {
		hashed, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
		require.NoError(t, err)
		return "admin:" + string(hashed)
	}
	live, changed := hash("given"), hash("changed")
	values, _ := kept(withKeys(live), withKeys(hash("given")), withKeys(hash("given")), "given")
	assert.Equal(t, []string{live}, values)
	values, _ = kept(withKeys(live), withKeys(changed), withKeys(hash("changed")), "changed")
	assert.Equal(t, []string{changed}, values)

	values, _ = kept(withKeys("OldPassword1"), withKeys("NewPassword1", hash("NewPassword1")), withKeys("2drowssaPweN", hash("2drowssaPweN")))
	assert.NoError(t, bcrypt.CompareHashAndPassword([]byte(strings.TrimPrefix(values[1], "admin:")), []byte("OldPassword1")))
}
