package grammar

import (
	"strings"
	"time"

	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/scheduler"
)

// Me stands for whoever has typed the command.
const Me = "me"

func (p *parser) readSince() error {
	const forms = "Give a length like `2h`, `today`, `yesterday`, a time like `14:30`, or a date like `2030-01-31`."
	if length, err := p.longest(p.tryDuration); err == nil {
		ago, _ := scheduler.ParseDuration(p.takePhrase(length)) // it has just been tried
		p.takeIf("ago")
		p.args.Since = p.now.Add(-ago)
		return nil
	}
	word := p.take().word()
	at := func(days int, clock time.Time) time.Time {
		return time.Date(p.now.Year(), p.now.Month(), p.now.Day()+days, clock.Hour(), clock.Minute(), 0, 0, p.now.Location())
	}
	date, dateErr := time.ParseInLocation(time.DateOnly, word, p.now.Location())
	switch clock, clockErr := time.Parse("15:04", word); {
	case word == "today":
		p.args.Since = at(0, time.Time{})
	case word == "yesterday":
		p.args.Since = at(-1, time.Time{})
	case clockErr == nil && at(0, clock).After(p.now):
		p.args.Since = at(-1, clock)
	case clockErr == nil:
		p.args.Since = at(0, clock)
	case dateErr == nil && date.Before(p.now):
		p.args.Since = date
	default:
		return mistake(quote(p.last.text), " is not a time in the past. ", forms)
	}
	return nil
}

func (p *parser) readBy() error {
	if typed := p.tokens[0].text; !strings.HasPrefix(typed, "@") { // someone outside Slack has only a name
		p.args.By = strings.Trim(p.take().text, "`")
		return nil
	}
	if err := p.readMention(); err != nil {
		return err
	}
	named := p.args.Notify
	if len(named) != 1 || config.MemberID(named[0]).IsUserGroup() {
		return mistake("`by` takes one person.")
	}
	p.args.By, p.args.Notify = named[0], nil
	return nil
}
