package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/kedabot/kedabot/internal/api"
	"github.com/kedabot/kedabot/internal/change/access"
	"github.com/kedabot/kedabot/internal/config"
)

// mrkdwn is text that is safe to send as Slack's markup. A constant converts to it by itself; a variable has to
// pass through one of the functions here, which is what keeps other people's text from becoming a mention.
type mrkdwn string

func format(pattern mrkdwn, parts ...mrkdwn) mrkdwn {
	var out strings.Builder
	rest := string(pattern)
	for _, part := range parts {
		var before string
		before, rest, _ = strings.Cut(rest, "%s")
		out.WriteString(before + string(part))
	}
	return mrkdwn(out.String() + rest)
}

func join(separator mrkdwn, parts ...mrkdwn) mrkdwn {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, string(part))
		}
	}
	return mrkdwn(strings.Join(kept, string(separator)))
}

// sentence is for our own words, which may set other people's off in backticks.
func sentence(text string) mrkdwn { return mrkdwn(escaper.Replace(text)) }

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// longestName is a namespace, a kind and a name, with slashes between.
const longestName = 400

// code is for names. A backtick has no escape, so it is replaced.
func code(text string) mrkdwn {
	text = strings.NewReplacer("`", "'", "\n", " ").Replace(clip(text, longestName))
	return "`" + sentence(text) + "`"
}

func codeList(texts []string) mrkdwn {
	parts := make([]mrkdwn, len(texts))
	for i, text := range texts {
		parts[i] = code(text)
	}
	return join(", ", parts...)
}

func preformatted(text string) mrkdwn {
	return "```\n" + sentence(strings.ReplaceAll(text, "`", "'")) + "\n```"
}

func number[N int | int32](n N) mrkdwn { return mrkdwn(strconv.Itoa(int(n))) }

func plural[N int | int32](n N, noun mrkdwn) mrkdwn {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

func slackID(id string) mrkdwn {
	return mrkdwn(strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return -1
	}, clip(id, 32)))
}

func mention(user string) mrkdwn {
	if user == "" {
		return "someone outside Slack"
	}
	return "<@" + slackID(user) + ">"
}

// who names someone outside Slack as their annotation does, which mentions nobody.
func who(person api.Person) mrkdwn {
	if person.User == "" && person.Name != "" {
		return code(person.Name)
	}
	return mention(person.User)
}

// mentions takes the IDs of users and of user groups.
func mentions(ids ...string) mrkdwn {
	var all []mrkdwn
	for _, id := range ids {
		one := mention(id)
		if config.MemberID(id).IsUserGroup() {
			one = "<!subteam^" + slackID(id) + ">"
		}
		if !slices.Contains(all, one) {
			all = append(all, one)
		}
	}
	return join(" ", all...)
}

func channelLink(channel string) mrkdwn {
	if channel == "" {
		return "no channel"
	}
	if access.Direct(channel) {
		return "a direct message" // a link to one works for nobody else
	}
	return "<#" + slackID(channel) + ">"
}

// moment is shown in each reader's own time zone.
func moment(t time.Time) mrkdwn {
	return mrkdwn(fmt.Sprintf("<!date^%d^{date_short_pretty} at {time}|%s>", t.Unix(), t.UTC().Format("2 Jan 15:04 UTC")))
}

// clip counts code points, as Slack does.
func clip(text string, most int) string {
	if utf8.RuneCountInString(text) <= most {
		return text
	}
	return string([]rune(text)[:most-1]) + "…"
}

// clipMarkup never cuts through a mention or an entity.
func clipMarkup(text mrkdwn, most int) string {
	clipped := clip(string(text), most)
	if clipped == string(text) {
		return clipped
	}
	if open := strings.LastIndexByte(clipped, '<'); open > strings.LastIndexByte(clipped, '>') {
		return clipped[:open] + "…"
	}
	if open := strings.LastIndexByte(clipped, '&'); open > strings.LastIndexByte(clipped, ';') {
		return clipped[:open] + "…"
	}
	return clipped
}
