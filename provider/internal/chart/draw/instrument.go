package draw

import (
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// A template function is not told who calls it. So this file adds actions that say so, and that print nothing.

var (
	leadsToDraw = regexp.MustCompile(`include|template|tpl|rand|uuid|shuffle|gen[A-Z]|crypt|htpasswd`)
	callsTpl    = regexp.MustCompile(`\btpl\b`)
	keyVariable = regexp.MustCompile(`^range\s+(\$\w+)\s*,`)
)

// Instrument gives a template file with those actions. Its lines keep their numbers.
func (r *Recorder) Instrument(file, text string) string {
	var out strings.Builder
	var blocks []string
	seen, done := map[string]int{}, 0
	for start, end := nextAction(text, 0); end > 0; start, end = nextAction(text, end) {
		opening, body, closing := splitAction(text[start:end])
		enter := func() string {
			source := strings.TrimSpace(text[strings.LastIndexByte(text[:start], '\n')+1 : end])
			seen[source]++
			site := Digest(file, source, strconv.Itoa(seen[source]))
			r.Sites[site] = true
			return fmt.Sprintf("%schartwaveEnter %q %t}}", opening, site, callsTpl.MatchString(body))
		}
		before, after := "", ""
		switch keyword := body[:len(body)-len(strings.TrimLeft(body, "abcdefghijklmnopqrstuvwxyz"))]; {
		case keyword == "range":
			key := "0"
			if found := keyVariable.FindStringSubmatch(body); found != nil {
				key = found[1]
			}
			before, after, blocks = enter(), "{{chartwaveElement "+key+" ."+closing, append(blocks, keyword)
		case keyword == "if", keyword == "with", keyword == "define", keyword == "block":
			blocks = append(blocks, keyword)
		case body == "end" && len(blocks) > 0:
			if blocks[len(blocks)-1] == "range" {
				after = "{{chartwaveLeave" + closing
			}
			blocks = blocks[:len(blocks)-1]
		case keyword != "else" && !strings.HasPrefix(body, "/*") && leadsToDraw.MatchString(body):
			before, after = enter(), "{{chartwaveLeave"+closing
		}
		out.WriteString(text[done:start] + before + text[start:end] + after)
		done = end
	}
	if out.WriteString(text[done:]); strings.HasPrefix(path.Base(file), "_") {
		return out.String()
	}
	leave := "{{chartwaveLeave}}"
	if strings.HasSuffix(text, "{") {
		leave = " {{- chartwaveLeave}}"
	}
	return fmt.Sprintf("{{chartwaveFile %q .}}%s%s", file, out.String(), leave)
}

// nextAction finds the first action from an offset on. end is 0 if there is none, or if it is not closed.
func nextAction(text string, from int) (start, end int) {
	if start = from + strings.Index(text[from:], "{{"); start < from {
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
