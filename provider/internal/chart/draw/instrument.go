package draw

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A template function is not told who calls it. So this file adds actions that say so, and that print nothing.

var (
	leadsToDraw  = regexp.MustCompile(`include|template|tpl|rand|uuid|shuffle|gen[A-Z]|crypt|htpasswd`)
	callsTpl     = regexp.MustCompile(`\btpl\b`)
	keyVariable  = regexp.MustCompile(`^range\s+(\$\w+)\s*,`)
	pipedLen     = regexp.MustCompile(`^\|\s*len\b`)
	readsAList   = regexp.MustCompile(`\b(index|slice|mustSlice)\b`)
	loopsOrReads = regexp.MustCompile(`\{\{(-?\s*range|[^}]*\b(index|slice|mustSlice))\b`)
)

// Instrument gives a template file with those actions. Its lines keep their numbers.
func (r *Recorder) Instrument(file, text string) string {
	var out strings.Builder
	// blocks has the site of each block that is open, or "".
	var blocks []string
	done := 0
	for _, a := range readActions(file, text) {
		leave := func(site string) string { return fmt.Sprintf("{{chartwaveLeave %q%s", site, a.closing) }
		before, after := "", ""
		switch {
		case a.body == "end" && len(blocks) > 0:
			if site := blocks[len(blocks)-1]; site != "" {
				after = leave(site)
			}
			blocks = blocks[:len(blocks)-1]
		case a.keyword == "range":
			key := "0"
			if found := keyVariable.FindStringSubmatch(a.body); found != nil {
				key = found[1]
			}
			after, blocks = fmt.Sprintf("{{chartwaveElement %q %s .%s", a.site, key, a.closing), append(blocks, a.site)
		case slices.Contains([]string{"if", "with", "define", "block"}, a.keyword):
			blocks = append(blocks, a.site)
		case a.site != "":
			after = leave(a.site)
		}
		if a.site != "" {
			before, r.Sites[a.site] = fmt.Sprintf("%schartwaveEnter %q %t}}", a.opening, a.site, callsTpl.MatchString(a.body)), true
		}
		out.WriteString(text[done:a.start] + before + a.notingArguments(file, text[a.start:a.end]) + after)
		done = a.end
	}
	out.WriteString(text[done:])
	if strings.HasPrefix(path.Base(file), "_") {
		return out.String()
	}
	opening := "{{"
	if strings.HasSuffix(text, "{") {
		opening = " {{- "
	}
	r.Sites[file] = true
	return fmt.Sprintf("{{chartwaveFile %q .}}%s%schartwaveLeave %[1]q}}", file, out.String(), opening)
}

var token = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`[^`]*`" + `|\)[.\pL\pN_]*|[$.\pL\pN_]+|\S`)

// noteTpl passes on the text that tpl is to run. One with a loop, or that reads a list by position, is instrumented like a helper.
func (r *Recorder) noteTpl(text string) string {
	r.stack[len(r.stack)-1].tplText = Digest(text)
	if loopsOrReads.MatchString(text) {
		return r.Instrument("_tpl", text)
	}
	return text
}

// notingArguments passes the lists that an action counts or reads by position, and the text of a tpl, through functions that note them.
func (a action) notingArguments(file, spelt string) string {
	if strings.HasPrefix(a.body, "/*") {
		return spelt
	}
	if strings.Contains(a.body, "len") {
		spelt = noteCounts(spelt, Digest(file, a.body))
	}
	if readsAList.MatchString(a.body) {
		spelt = noteReadings(spelt, Digest(file, a.body, "index"))
	}
	if a.site != "" && callsTpl.MatchString(a.body) {
		spelt = wrapArgument(spelt, "tpl", "chartwaveTpl")
	}
	return spelt
}

// noteCounts passes the argument of each len in an action through a function that notes it.
func noteCounts(action, site string) string {
	wrapper := fmt.Sprintf("chartwaveCount %q", site)
	action = wrapArgument(action, "len", wrapper)
	for _, at := range slices.Backward(token.FindAllStringIndex(action, -1)) {
		if pipedLen.MatchString(action[at[0]:]) {
			action = action[:at[0]] + "| " + wrapper + " " + action[at[0]:]
		}
	}
	return action
}

// readers note the list that they are given, and otherwise do what their namesakes do.
var readers = map[string]string{"index": "chartwaveIndex", "slice": "chartwaveSlice", "mustSlice": "chartwaveSlice"}

// noteReadings calls one of the readers wherever an action computes a position.
func noteReadings(action, site string) string {
	words := token.FindAllString(action, -1)
	for i, at := range slices.Backward(token.FindAllStringIndex(action, -1)) {
		if reader := readers[words[i]]; reader != "" && (words[i-1] == "|" || !hasConstantKeys(words[i+1:])) {
			action = fmt.Sprintf("%s%s %q%s", action[:at[0]], reader, site, action[at[1]:])
		}
	}
	return action
}

func endsACommand(first byte) bool { return strings.IndexByte(")|}-", first) >= 0 }

// hasConstantKeys is given the words that follow an index or a slice.
func hasConstantKeys(words []string) bool {
	depth, isPastList := 0, false
	for _, word := range words {
		switch {
		case depth == 0 && endsACommand(word[0]):
			return true
		case isPastList && !strings.ContainsAny(word[:1], "0123456789\"`"):
			return false
		}
		depth += strings.Count(word[:1], "(") - strings.Count(word[:1], ")")
		isPastList = depth == 0
	}
	return true
}

// wrapArgument passes the first argument of each call of a function in an action through another.
func wrapArgument(action, function, wrapper string) string {
	var out strings.Builder
	// open has the depth of parentheses at each argument that has begun.
	var open []int
	depth, done, previous := 0, 0, ""
	for _, at := range token.FindAllStringIndex(action, -1) {
		word := action[at[0]:at[1]]
		out.WriteString(action[done:at[0]])
		if previous == function && !endsACommand(word[0]) {
			out.WriteString("(" + wrapper + " ")
			open = append(open, depth)
		}
		out.WriteString(word)
		depth += strings.Count(word[:1], "(") - strings.Count(word[:1], ")")
		if last := len(open) - 1; last >= 0 && open[last] == depth {
			out.WriteString(")")
			open = open[:last]
		}
		done, previous = at[1], word
	}
	return out.String()
}

type action struct {
	start, end             int
	opening, body, closing string
	// keyword is its first word. site is set for a loop, and for an action that may lead to a draw.
	keyword, site string
}

// readActions makes a site of an action's own line, so that it outlasts changes to the rest of the file. Lines that
// are alike can be told apart only by their order, and so only while the file stays as it is.
func readActions(file, text string) (actions []action) {
	count := map[string]int{}
	for start, end := nextAction(text, 0); end > 0; start, end = nextAction(text, end) {
		a := action{start: start, end: end}
		a.opening, a.body, a.closing = splitAction(text[start:end])
		a.keyword = a.body[:len(a.body)-len(strings.TrimLeft(a.body, "abcdefghijklmnopqrstuvwxyz"))]
		isInert := slices.Contains([]string{"else", "define", "block"}, a.keyword) || strings.HasPrefix(a.body, "/*")
		if a.keyword == "range" || !isInert && leadsToDraw.MatchString(a.body) {
			a.site = Digest(file, strings.TrimSpace(text[strings.LastIndexByte(text[:start], '\n')+1:end]))
			count[a.site]++
		}
		actions = append(actions, a)
	}
	whole := sync.OnceValue(func() string { return Digest(text) })
	for i, a := range actions {
		if count[a.site] > 1 {
			actions[i].site = Digest(whole(), a.site, strconv.Itoa(i))
		}
	}
	return actions
}

// nextAction finds the first action from an offset on. end is 0 if there is none, or if it is not closed.
func nextAction(text string, from int) (start, end int) {
	start = from + strings.Index(text[from:], "{{")
	if start < from {
		return 0, 0
	}
	closer := ""
	for i := start + 2; i < len(text); i++ {
		switch rest := text[i:]; {
		case closer == "" && strings.HasPrefix(rest, "}}"):
			return start, i + 2
		case closer == "" && strings.HasPrefix(rest, "/*"):
			closer, i = "*/", i+1
		case closer == "" && strings.IndexByte("\"'`", rest[0]) >= 0:
			closer = rest[:1]
		case rest[0] == '\\' && (closer == `"` || closer == "'"):
			i++
		case closer != "" && strings.HasPrefix(rest, closer):
			closer = ""
		}
	}
	return 0, 0
}

// splitAction gives an action's delimiters with their marks for trimming white space, which an action beside it must repeat.
func splitAction(action string) (opening, body, closing string) {
	const space = " \t\r\n"
	opening, body, closing = "{{", action[2:len(action)-2], "}}"
	if len(body) > 1 && body[0] == '-' && strings.IndexByte(space, body[1]) >= 0 {
		opening, body = "{{- ", body[1:]
	}
	if last := len(body) - 1; last > 0 && body[last] == '-' && strings.IndexByte(space, body[last-1]) >= 0 {
		closing, body = " -}}", body[:last]
	}
	return opening, strings.Trim(body, space), closing
}
