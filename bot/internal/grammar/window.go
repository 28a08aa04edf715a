package grammar

import (
	"cmp"
	"strings"
	"time"

	"github.com/kedabot/kedabot/scheduler"
)

// readCron takes a quoted phrase, a word like @daily, or five bare fields.
func (p *parser) readCron() error {
	const fields = 5
	first := p.take()
	words := []string{first.text}
	for !first.quoted && !strings.HasPrefix(first.text, "@") && len(words) < fields && len(p.tokens) > 0 && p.tokens[0].flag == "" {
		words = append(words, p.take().text)
	}
	p.args.Cron = strings.Trim(strings.Join(words, " "), "` ")
	if p.args.Cron == "" {
		return mistake("`--cron` needs a schedule, like `\"0 20 * * 1-5\"`.")
	}
	return nil
}

func (p *parser) readZone() (err error) {
	name := strings.Trim(p.take().text, "`")
	if strings.EqualFold(name, "utc") {
		name = "UTC"
	}
	p.args.Zone, err = time.LoadLocation(name)
	if err != nil || name == "" || name == "Local" {
		return mistake(quote(name), " is not a time zone. Write it like `Europe/Berlin` or `UTC`.")
	}
	return nil
}

func (p *parser) readFrom() error {
	p.from = p.windowTime()
	return nil
}

// windowTime takes the words of a time. Whether that is past depends on the zone, which may come later.
func (p *parser) windowTime() string {
	length, _ := p.longest(func(phrase string) error {
		_, err := scheduler.ParseTime(phrase, p.now)
		if err != nil && !strings.Contains(phrase, "today") {
			_, err = scheduler.ParseTime(phrase, p.now.AddDate(0, 0, -2))
		}
		return err
	})
	if length > 0 {
		return p.takePhrase(length)
	}
	return p.failedPhrase()
}

func (p *parser) resolveFrom() (err error) {
	switch now := p.now.In(cmp.Or(p.args.Zone, p.now.Location())); {
	case !p.given[From]:
	case p.from == "now":
		p.args.From = now
	default:
		if p.args.From, err = scheduler.ParseTime(p.from, now); err != nil {
			return mistake(quote(p.from), " is not a time that I can wait for: ", err.Error(), ".")
		}
	}
	return nil
}
