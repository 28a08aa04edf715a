package grammar

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	doubleQuotes = `"“”„‟«»`
	singleQuotes = `'‘’‚`
	longDashes   = "—–―"
	hyphens      = "-‐‑−"
	// decoration is Slack's formatting and a sentence's punctuation. No name contains any of it.
	decoration = "`*_~,;!?\u200c\u200d" + doubleQuotes + singleQuotes
)

// token is a word, a quoted phrase or a flag.
type token struct {
	// start and end locate it in the cleaned text.
	start, end int
	// text is as typed, without the quotes that enclosed it.
	text   string
	quoted bool
	// flag is a flag's name without its dashes. A value after "=" is the next token, and is marked attached.
	flag     string
	attached bool
}

// word is the token as a keyword or a name.
func (t token) word() string {
	word := strings.TrimRight(strings.TrimLeft(t.text, decoration), decoration+".")
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(longDashes+hyphens, r) {
			return '-'
		}
		return unicode.ToLower(r)
	}, word)
}

func tokenize(text string) []token {
	var tokens []token
	for at, attached := 0, false; at < len(text); {
		if text[at] == ' ' {
			at, attached = at+1, false
			continue
		}
		next := nextToken(text, at, attached)
		tokens = append(tokens, next)
		at = next.end
		attached = next.flag != "" && strings.HasPrefix(text[at:], "=")
		if attached {
			at++
		}
	}
	return tokens
}

func nextToken(text string, at int, attached bool) token {
	rest := text[at:]
	if inside, length, ok := quotedPhrase(rest); ok {
		return token{start: at, end: at + length, text: inside, quoted: true, attached: attached}
	}
	word, _, _ := strings.Cut(rest, " ")
	if name, _, _ := strings.Cut(word, "="); !attached {
		if flag := flagName(name); flag != "" {
			return token{start: at, end: at + len(name), text: name, flag: flag}
		}
	}
	return token{start: at, end: at + len(word), text: word, attached: attached}
}

// quotedPhrase finds a quote that closes at the end of a word, so that an apostrophe does not close one.
func quotedPhrase(text string) (inside string, length int, ok bool) {
	opening, width := utf8.DecodeRuneInString(text)
	for _, family := range []string{doubleQuotes, singleQuotes} {
		if !strings.ContainsRune(family, opening) {
			continue
		}
		for i, r := range text[width:] {
			end := width + i + utf8.RuneLen(r)
			if strings.ContainsRune(family, r) && (end == len(text) || text[end] == ' ') {
				return text[width : width+i], end, true
			}
		}
	}
	return "", 0, false
}

// flagName recognises a flag however a phone has rewritten its dashes. After a single hyphen, only a known
// name counts, so that a reason can say "-ish" or "-5%".
func flagName(word string) string {
	word = strings.TrimLeft(word, "`*_~")
	name := strings.TrimLeft(word, longDashes+hyphens)
	dashes := word[:len(word)-len(name)]
	if first, _ := utf8.DecodeRuneInString(name); dashes == "" || !unicode.IsLetter(first) {
		return ""
	}
	name = token{text: name}.word()
	if _, known := optionFor(name); !known && utf8.RuneCountInString(dashes) == 1 && strings.Contains(hyphens, dashes) {
		return ""
	}
	return name
}

// quote sets typed text off in a message. The view escapes the message as a whole.
func quote(text string) string {
	const most = 80
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	text = strings.ReplaceAll(text, "`", "")
	if text == "" {
		text = `""`
	}
	return "`" + text + "`"
}
