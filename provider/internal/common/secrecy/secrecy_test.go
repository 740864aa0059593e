package secrecy

import (
	"encoding/base64"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func encode(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func TestASecretIsFoundInEachOfItsForms(t *testing.T) {
	const password, key = `p@ss"wo'rd`, "-----BEGIN-----\nline-of-the-key\n-----END-----\n"
	var set Set
	set.Add(map[string]any{"a": []any{password, key, "ab", 10000000.0, true, ""}})
	for _, leaf := range []any{
		"x" + password + "y", encode(password), encode("u:" + password), encode("us:" + password + "!"), encode("x" + password), url.QueryEscape(password),
		strconv.Quote(password), "'p@ss\"wo''rd'", "key: |\n    line-of-the-key\n", "user=ab;", encode("ab"), int64(10000000), "1e+07",
	} {
		assert.True(t, set.Reveals(leaf), "%v", leaf)
	}
	for _, leaf := range []any{"table", "true", true, "", int64(1), "password"} {
		assert.False(t, set.Reveals(leaf), "%v", leaf)
	}
	assert.Equal(t, "a [secret] and [secret], but a table", set.Redact("a "+password+" and ab ab, but a table"))
}

func TestASecretIsFoundWhereToYamlFoldsIt(t *testing.T) {
	const settings = "host=db.example.test port=5432 dbname=shop user=shop sslmode=verify-full password=hunter2 connect_timeout=10"
	for _, secret := range []string{settings, "it's: " + settings, "\t" + strings.ReplaceAll(settings, " ", "  ")} {
		var set Set
		set.AddStrings(secret)
		folded, err := yaml.Marshal(map[string]string{"dsn": secret})
		require.NoError(t, err)
		require.Contains(t, string(folded), "\n ")
		assert.True(t, set.Reveals(string(folded)), secret)
		assert.NotContains(t, set.Redact(string(folded)), "hunter2")
		assert.Equal(t, "a\n  b [secret]", set.Redact("a\n  b "+secret))
	}
}

func TestASecretGivenInBase64IsFoundDecoded(t *testing.T) {
	var set Set
	set.AddStrings(encode("long-hunter2"))
	assert.Equal(t, "password=[secret]", set.Redact("password=long-hunter2"))
}

func FuzzASecretIsFoundAnywhere(f *testing.F) {
	f.Add("hunter2", "user:", "@host")
	f.Add("a\nb\tc\xff", "", "=")
	f.Fuzz(func(t *testing.T, secret, before, after string) {
		var set Set
		set.AddStrings(secret)
		if len(strings.TrimSpace(secret)) < shortSecret {
			require.Equal(t, strings.TrimSpace(secret) != "", set.Reveals(encode(secret)))
			return
		}
		require.True(t, set.Reveals(before+secret+after))
		require.True(t, set.Reveals(encode(before+secret+after)))
		require.Equal(t, "[secret]", set.Redact(encode(secret))[:len("[secret]")])
	})
}
