package grammar

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kedabot/kedabot/internal/change/lookup"
	"github.com/kedabot/kedabot/internal/config"
	"github.com/kedabot/kedabot/internal/spelling"
)

func (p *parser) readTarget() error {
	first := p.take()
	if p.syntax.Operand == NoOperand || p.args.Target.Name != "" && !p.furtherTarget(first) {
		return loose(p.surplus(first), p.syntax.Reads)
	}
	// Slack turns a name with a dot into a link, which may arrive without its label.
	path := strings.TrimPrefix(strings.TrimPrefix(p.name(first), "http://"), "https://")
	if lookup.KnownKind(path) != "" && !strings.Contains(path, "/") && p.atName() {
		path += "/" + p.name(p.take())
	}
	p.args.target = span{first.start, p.last.end}
	paths := []string{path}
	if p.takes(All) {
		paths = strings.Split(path, ",")
	}
	for _, path := range paths {
		parts := strings.Split(strings.TrimSuffix(path, "/"), "/")
		for i := range parts {
			parts[i] = p.name(token{text: parts[i], quoted: first.quoted})
		}
		target, ok := lookup.ParseTarget(strings.Join(parts, "/"))
		switch {
		case !ok:
			return mistake(quote(first.text), " is not a name. Write `name`, `namespace/name` or `kind/name`, in letters, digits, dashes and dots.")
		case p.args.Target.Name == "":
			p.args.Target = target
		default:
			p.args.More = append(p.args.More, target)
		}
	}
	return nil
}

var bold = regexp.MustCompile(`^\*\w(?:[^*]*\w)?\*[,.]?$`)

// name is word, but keeps the stars of a glob. A word between two stars is Slack's bold, unless it is quoted.
func (p *parser) name(t token) string {
	if !p.takes(All) || !t.quoted && bold.MatchString(t.text) {
		return t.word()
	}
	const star = "\x00" // clean has removed it from the text
	return strings.ReplaceAll(token{text: strings.ReplaceAll(t.text, "*", star)}.word(), star, "*")
}

// furtherTarget tells a second name from a slip, which surplus explains.
func (p *parser) furtherTarget(t token) bool {
	word := t.word()
	slip := len(spelling.Near(word, p.keywords())) > 0 || word != "" && word[0] >= '0' && word[0] <= '9' || zoneLike.MatchString(t.text)
	return p.takes(All) && !p.given[Reason] && (!slip || strings.Contains(t.text, "/") && !p.given[Until])
}

func (p *parser) keywords() (keywords []string) {
	for _, option := range p.syntax.Options {
		if words := option.Info().Words; len(words) > 0 && len(words[0]) > 2 && option != All {
			keywords = append(keywords, words[0])
		}
	}
	return keywords
}

func (p *parser) readSelector() error {
	p.args.Selector = strings.Trim(p.take().text, "`")
	if selector, err := labels.Parse(p.args.Selector); err != nil || selector.Empty() {
		return mistake(quote(p.args.Selector), " is not a label selector. Write it like `tier=gold`, in quotes if it has spaces.")
	}
	return nil
}

// atName reports whether the next token can only be a name.
func (p *parser) atName() bool {
	if len(p.tokens) == 0 || p.tokens[0].flag != "" {
		return false
	}
	word := p.tokens[0].word()
	_, isKeyword := optionForWord(word)
	return word != "" && !isKeyword && word != "forever" && (word[0] < '0' || word[0] > '9')
}

var zoneLike = regexp.MustCompile(`^(?:[A-Z]{1,4}T|[A-Z][a-z]+/[A-Z]\w+)$`)

func (p *parser) surplus(extra token) error {
	word := extra.word()
	hint := "See `/keda help " + p.syntax.Verb + "`."
	switch near := spelling.Near(word, p.keywords()); {
	case len(near) > 0:
		hint = "Did you mean " + quote(near[0]) + "?"
	case p.given[Until] && zoneLike.MatchString(extra.text):
		hint = "A time is in your Slack time zone, or in `UTC` if you say so."
	case p.takes(For) && word != "" && word[0] >= '0' && word[0] <= '9':
		hint = "A count follows `at`, and a duration looks like `30m`, `2h` or `1d`."
	case p.given[Reason]:
		hint = "If it is part of the reason, put the reason in quotes."
	case p.takes(Reason):
		hint = "Name one target at a time, and put `because` before a reason."
	case p.syntax.Operand == NoOperand && p.takes(Namespace):
		hint = "For one namespace, write `-n " + strings.Trim(quote(word), "`") + "`."
	}
	return mistake("I did not expect ", quote(extra.text), ". ", hint)
}

// qualify settles what the part before a slash is, where the rest of the command tells.
func (p *parser) qualify() error {
	target, namespace := &p.args.Target, p.args.Namespace
	switch {
	case target.Qualifier == "" || target.Kind == "" && namespace == "" || len(p.args.More) > 0:
		return nil
	case namespace == "" || namespace == target.Qualifier:
		p.args.Namespace = target.Qualifier
	case target.Kind == "":
		target.Kind = target.Qualifier
	default:
		return mistake("That names two namespaces, ", quote(target.Qualifier), " and ", quote(namespace), ". Give one.")
	}
	target.Qualifier = ""
	return nil
}

func (p *parser) readNamespace() (err error) {
	p.args.Namespace, err = p.readLabel("namespace")
	return err
}

// readCluster lets one cluster narrow "all" down, which is how a choice rewords a command.
func (p *parser) readCluster() error {
	cluster, err := p.readLabel("cluster")
	switch earlier := p.args.Cluster; {
	case earlier == "" || earlier == config.AllClusters:
		p.args.Cluster = cluster
	case cluster != config.AllClusters && cluster != earlier:
		return mistake("Name one cluster, or `--cluster all`.")
	}
	return err
}

func (p *parser) readLabel(what string) (string, error) {
	typed := p.take()
	if len(validation.IsDNS1123Label(typed.word())) > 0 {
		return "", mistake(quote(typed.text), " is not the name of a ", what, ": those have only letters, digits and dashes.")
	}
	return typed.word(), nil
}
