package render

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Each render draws a chart's passwords anew. This file works out how to give a new render the ones that are in use. Two
// renders show which words of a Secret are generated, and the live Secret has what stands in their place.

// Keeper knows the values that are in use.
type Keeper struct {
	// Live gives a Secret of the render as the cluster has it, or nil. rotates says that its values are to be drawn anew.
	Live func(secret *object.Object) (live object.Fields, rotates bool)
	// Last is the render before this one, or nil.
	Last *Result
	// Passwords are the values that a bcrypt hash may have been made of.
	Passwords []string
	// SkipsCertificates leaves certificates and keys as the render has them.
	SkipsCertificates bool
}

// generatedKey is a key of a Secret whose value differs between two renders.
type generatedKey struct {
	secret        *object.Object
	key           string
	fresh, repeat string
	// live is "" for a key that is new. edited says that it is not what the last render had.
	live            string
	edited, rotates bool
}

// Keep returns what to replace in fresh, of which repeat is a second render.
func (k *Keeper) Keep(fresh, repeat *Result) *Substitution {
	variations, _ := fresh.Variations(repeat)
	s := newSubstitution(variations)
	keys := k.generatedKeys(variations)
	// The plain passwords come first, since they may be all that is generated in a longer text.
	slices.SortStableFunc(keys, func(a, b generatedKey) int {
		return len(generatedWords(a.fresh, a.repeat)) - len(generatedWords(b.fresh, b.repeat))
	})
	slices.SortStableFunc(keys, func(a, b generatedKey) int {
		return len(token.FindAllString(a.fresh, 2)) - len(token.FindAllString(b.fresh, 2))
	})
	var rotated []string
	for _, key := range keys {
		if key.rotates {
			rotated = append(rotated, key.fresh)
		}
	}
	isRotated := func(word string) bool {
		return slices.ContainsFunc(rotated, func(text string) bool { return strings.Contains(text, word) })
	}
	certificates := certificates{}
	for _, key := range keys {
		certificates.add(key.fresh, key.repeat, key.live, true)
		if key.live != "" && !key.rotates {
			s.keepKey(key, isRotated)
		}
	}
	for field, v := range variations {
		if !v.IsSecretData && field.Object != nil {
			certificates.add(decodedIfPEM(v.Ours), decodedIfPEM(v.Theirs), decodedIfPEM(k.lastValue(field)), false)
		}
	}
	if !k.SkipsCertificates {
		s.blocks, s.RenewAt = certificates.choose(isRotated)
	}
	k.keepHashes(s, variations, keys)
	if !s.IsEmpty() {
		k.keepChecksums(s, fresh, variations)
	}
	return s
}

func (k *Keeper) generatedKeys(variations map[Field]Variation) (keys []generatedKey) {
	for _, field := range sortedFields(variations) {
		v, path := variations[field], field.steps()
		if !v.IsSecretData || len(path) != 2 || isTimeAlone(v.Ours, v.Theirs) {
			continue
		}
		key := generatedKey{secret: field.Object, key: path[1], fresh: v.Ours, repeat: v.Theirs}
		live, rotates := k.Live(field.Object)
		last := secretValue(k.lastObject(field.Object), key.key)
		if key.live, key.rotates = secretValue(live, key.key), rotates; key.live == "" {
			key.live = last // a database still has the password of a Secret that was deleted
		}
		key.edited = key.live != last
		keys = append(keys, key)
	}
	return keys
}

func sortedFields(variations map[Field]Variation) []Field {
	return slices.SortedFunc(maps.Keys(variations), func(a, b Field) int { return strings.Compare(a.String(), b.String()) })
}

func secretValue(secret object.Fields, key string) string {
	if plain := secret.Str("stringData", key); plain != "" {
		return plain
	}
	return decoded(secret.Str("data", key))
}

func (k *Keeper) lastObject(o *object.Object) object.Fields {
	if k.Last != nil {
		for _, last := range k.Last.Everything() {
			if last.ID == o.ID {
				return last.Body
			}
		}
	}
	return nil
}

func (k *Keeper) lastValue(field Field) string {
	text, _ := valueAt(map[string]any(k.lastObject(field.Object)), field.steps()).(string)
	return text
}

// generatedWords lists those of a text that its repeat lacks.
func generatedWords(fresh, repeat string) []string {
	others := token.FindAllString(repeat, -1)
	return slices.DeleteFunc(token.FindAllString(fresh, -1), func(word string) bool { return slices.Contains(others, word) })
}

// isTimeAlone reports whether two texts differ only as the time does. The repeat's time zone is over a year ahead.
func isTimeAlone(fresh, repeat string) bool {
	now := time.Now()
	isNow := func(word string, years ...int) bool {
		seconds, _ := strconv.ParseInt(word, 10, 64)
		return now.Sub(time.Unix(seconds, 0)).Abs() < time.Hour ||
			slices.ContainsFunc(years, func(year int) bool { return strings.HasPrefix(word, strconv.Itoa(now.Year()+year)) })
	}
	ours, theirs := generatedWords(fresh, repeat), generatedWords(repeat, fresh)
	return len(ours) == 1 && len(theirs) == 1 && isNow(ours[0], 0) && isNow(theirs[0], 1, 2)
}

// keepKey notes what takes the place of each generated word of a key.
func (s *Substitution) keepKey(key generatedKey, isRotated func(string) bool) {
	words := generatedWords(key.fresh, key.repeat)
	isComposite := len(token.FindAllString(key.fresh, 2)) > 1
	isOpen := func(word string) bool {
		return s.text(word) == word && !isPEM(word) && !isBcrypt(word) && !isRotated(word)
	}
	if isComposite && !isNoise(key.fresh, key.repeat) && !slices.ContainsFunc(words, isOpen) || !isComposite && (isPEM(key.fresh) || isBcrypt(key.fresh)) {
		return
	}
	kept, ok := key.live, true
	if !isNoise(key.fresh, key.repeat) {
		kept, ok = mergeText(key.fresh, key.repeat, key.live)
	}
	if !ok || !isComposite && !key.edited && !hasFixedEnds(key.fresh, key.repeat, kept) {
		s.untold = append(s.untold, key)
		return
	}
	isWhole := true
	for fresh, live := range replacedWords(key.fresh, kept) {
		if isPEM(fresh) || isBcrypt(fresh) || isRotated(fresh) {
			isWhole = false
		} else {
			s.addWord(fresh, live)
		}
	}
	if isWhole {
		s.keys[secretKey{key.secret.Name, key.key, key.fresh}] = kept
	}
}

// isNoise reports whether all of a value is generated, punctuation included, as by randAscii and randBytes.
func isNoise(fresh, repeat string) bool {
	ours, theirs := token.FindAllString(fresh, -1), token.FindAllString(repeat, -1)
	return !utf8.ValidString(fresh) || !utf8.ValidString(repeat) ||
		!sameShape(ours, theirs) && !slices.ContainsFunc(ours, func(word string) bool { return len(word) > 3 && slices.Contains(theirs, word) })
}

// hasFixedEnds reports whether a word begins and ends as two renders of it both do. If not, the chart has changed that part.
func hasFixedEnds(fresh, repeat, live string) bool {
	const beyondChance = 6
	head, tail := commonEnds([]byte(fresh), []byte(repeat))
	return (head < beyondChance || strings.HasPrefix(live, fresh[:head-beyondChance/2])) &&
		(tail < beyondChance || strings.HasSuffix(live, fresh[len(fresh)-tail+beyondChance/2:]))
}

// commonEnds counts the items with which two lists both begin, and both end.
func commonEnds[T comparable](a, b []T) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head, tail
}

// replacedWords pairs the words in which two texts differ. Where those do not line up, all between the common ends is one.
func replacedWords(fresh, kept string) map[string]string {
	ours, theirs, pairs := token.FindAllString(fresh, -1), token.FindAllString(kept, -1), map[string]string{}
	if !sameShape(ours, theirs) {
		head, tail := commonEnds(ours, theirs)
		ours, theirs = []string{strings.Join(ours[head:len(ours)-tail], "")}, []string{strings.Join(theirs[head:len(theirs)-tail], "")}
	}
	for i := range ours {
		if ours[i] != theirs[i] && ours[i] != "" {
			pairs[ours[i]] = theirs[i]
		}
	}
	return pairs
}

var bcryptHash = regexp.MustCompile(`\$2[aby]\$\d\d\$[./\w]{53}`)

func isBcrypt(word string) bool { return bcryptHash.MatchString(word) }

// maxGuesses limits the passwords that a hash is tried with, each of which takes 60 ms.
const maxGuesses = 24

// keepHashes keeps a bcrypt hash for as long as it is one of the right password. Its salt makes it look generated even if that is given.
func (k *Keeper) keepHashes(s *Substitution, variations map[Field]Variation, keys []generatedKey) {
	isOf := func(hash, password string) bool {
		return bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil
	}
	candidates := slices.Concat(slices.Sorted(maps.Keys(s.words)), k.Passwords)
	candidates = candidates[:min(len(candidates), maxGuesses)]
	for field, v := range variations {
		if field.Object == nil {
			continue
		}
		before := k.lastValue(field)
		if i := slices.IndexFunc(keys, func(key generatedKey) bool { return key.secret == field.Object && key.fresh == v.Ours }); i >= 0 {
			before = keys[i].live
		}
		for _, hash := range bcryptHash.FindAllString(v.Ours, -1) {
			if before == "" && len(s.words) == 0 || strings.Contains(v.Theirs, hash) {
				continue
			}
			found := slices.IndexFunc(candidates, func(password string) bool { return isOf(hash, password) })
			if found < 0 {
				continue
			}
			password, earlier := s.text(candidates[found]), bcryptHash.FindAllString(before, -1)
			if i := slices.IndexFunc(earlier, func(old string) bool { return isOf(old, password) }); i >= 0 {
				s.addWord(hash, earlier[i])
			} else if again, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.DefaultCost); err == nil && password != candidates[found] {
				s.addWord(hash, string(again))
			}
		}
	}
}

var (
	checksumName = regexp.MustCompile(`(?i)sum|hash|digest|sha\d`)
	restartName  = regexp.MustCompile(`(?i)rollme|restart|redeploy|timestamp|random`)
	hexNumber    = regexp.MustCompile(`^[0-9a-f]{6,}$`)
)

// keepChecksums keeps the checksum in a pod template while the configuration is the same. Templates compute one by
// rendering the Secret once more, with passwords that appear nowhere else.
func (k *Keeper) keepChecksums(s *Substitution, fresh *Result, variations map[Field]Variation) {
	var generated []*object.Object
	for field := range variations {
		if field.Object != nil && field.Object.Is(object.ConfigMap, object.Secret) {
			generated = append(generated, field.Object)
		}
	}
	index := object.Index(fresh.Everything())
	changes := func(o *object.Object) bool {
		now, last := s.object(o), k.lastObject(o)
		return slices.ContainsFunc([]string{"data", "stringData", "binaryData"}, func(field string) bool {
			return !maps.Equal(now.StringMap(field), last.StringMap(field))
		})
	}
	for field, v := range variations {
		last := ""
		if field.isChecksum(v.Ours) && s.text(v.Ours) == v.Ours {
			last = k.lastValue(field)
		}
		if last == "" {
			continue
		}
		var covered []*object.Object
		for _, id := range field.Object.Configuration() {
			if index[id] != nil {
				covered = append(covered, index[id])
			}
		}
		// Pods can also read a Secret through the API.
		if !slices.ContainsFunc(covered, func(o *object.Object) bool { return slices.Contains(generated, o) }) {
			covered = append(covered, generated...)
		}
		if !slices.ContainsFunc(covered, changes) {
			s.checksums[v.Ours] = last
		}
	}
}

func (f Field) isChecksum(value string) bool {
	if f.Object == nil || f.Object.Is(object.ConfigMap, object.Secret) || !hexNumber.MatchString(value) {
		return false
	}
	path := f.steps()
	// An environment variable has its name beside its value.
	name := fmt.Sprint(path[len(path)-1], valueAt(map[string]any(f.Object.Body), append(slices.Clone(path[:len(path)-1]), "name")))
	return !restartName.MatchString(name) && (len(value) == 64 || checksumName.MatchString(name))
}

// Warnings names what is still generated anew, and may not be meant to be. remaining are the variations once both renders have their substitutions.
func (s *Substitution) Warnings(remaining map[Field]Variation) (warnings []string) {
	for _, key := range s.untold {
		warnings = append(warnings, fmt.Sprintf("%s: key %s mixes generated text with text that changes, so it gets a new value, as with Helm. "+
			"To keep its password, give that as a value", key.secret.ID, key.key))
	}
	for _, field := range sortedFields(remaining) {
		v := remaining[field]
		if len(s.words) > 0 && field.Object != nil && !v.IsSecretData && !slices.Contains(field.steps(), "metadata") && !field.isChecksum(v.Ours) &&
			!isTimeAlone(v.Ours, v.Theirs) && !isPEM(decodedIfPEM(v.Ours)) && !isBcrypt(v.Ours) {
			warnings = append(warnings, fmt.Sprintf("%s gets a new value, as with Helm. If it is derived from a password of the chart's, "+
				"it no longer matches that, since the password is kept", field))
		}
	}
	return warnings
}

// Secrets lists the values that are kept, for hiding them.
func (s *Substitution) Secrets() (secrets []string) {
	for _, kept := range slices.Concat(slices.Collect(maps.Values(s.words)), slices.Collect(maps.Values(s.blocks))) {
		secrets = append(secrets, secrecy.GeneratedPasswords(kept, "")...)
	}
	return secrets
}
