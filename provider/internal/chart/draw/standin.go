package draw

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Findable is the length from which a stand-in is in no text by chance.
const Findable = 12

// standIn has the form of the call's results, and is not other. As a rule it has no capital letter, so that it survives `lower`.
func (a arguments) standIn(id string, replay Replay) Value {
	other := replay.Values[id]
	random := rand.New(rand.NewChaCha8(sha256.Sum256([]byte(id + a.digest + string(other.Text)))))
	text := func(first, rest string, length int) string {
		if !replay.ExactLength {
			length = max(length, Findable)
		}
		made := make([]byte, max(length, 0))
		for i, alphabet := 0, first; i < len(made); i, alphabet = i+1, rest {
			made[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(made)
	}
	letters, digits := "abcdefghijklmnopqrstuvwxyz", "0123456789"
	if replay.MixedCase {
		letters += strings.ToUpper(letters)
	}
	word := func(length int) string { return text(letters, letters+digits, length) }
	block := func(label string) Bytes {
		return Bytes(fmt.Sprintf("-----BEGIN %s-----\n%s\n-----END %[1]s-----\n", label, word(32)))
	}
	if kinds[a.function] == Certificate {
		return Value{Text: block("CERTIFICATE"), Key: block("PRIVATE KEY")}
	}
	// A draw from a range of one has no other value.
	var made string
	for try := 0; try < 64 && (made == "" || Bytes(made) == other.Text); try++ {
		switch a.function {
		case "genPrivateKey":
			made = string(block("PRIVATE KEY"))
		case "randInt":
			made = strconv.Itoa(a.numbers[0] + random.IntN(a.numbers[1]-a.numbers[0]))
		case "randNumeric":
			made = text(digits[1:], digits, a.numbers[0])
		case "randAlpha":
			made = text(letters, letters, a.numbers[0])
		case "randAlphaNum", "randAscii":
			made = word(a.numbers[0])
		case "randBytes":
			made = base64.StdEncoding.EncodeToString([]byte(word(a.numbers[0])))
		case "shuffle":
			made = word(len(a.texts[0]))
		case "uuidv4":
			hex := text(letters[:6], letters[:6]+digits, 32)
			made = strings.Join([]string{hex[:8], hex[8:12], hex[12:16], hex[16:20], hex[20:]}, "-")
		default:
			made = word(32)
		}
	}
	return Value{Text: Bytes(made)}
}

// CouldGive reports whether the call's function gives texts with those characters.
func (c Call) CouldGive(text string) bool {
	isOther := func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789", r) }
	switch c.Function {
	case "randAlphaNum", "randAlpha", "randNumeric", "randInt":
		return !strings.ContainsFunc(strings.ToLower(text), isOther)
	case "uuidv4":
		return !strings.ContainsFunc(strings.ToLower(strings.ReplaceAll(text, "-", "")), isOther)
	}
	return true
}
