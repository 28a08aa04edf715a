package view

// Rights is what may be done to one kind of object in one place.
type Rights struct {
	Cluster string
	// Namespace is empty for every namespace.
	Namespace string
	Resource  string
	Verbs     []string
}

// Identity is who someone is to Kubernetes, and what that allows.
type Identity struct {
	User   string
	Groups []string
	Rights []Rights
	// Remarks are our own sentences.
	Remarks []string
}

// WhoAmI shows an Identity.
func WhoAmI(identity Identity) Message {
	const mostLines = 60
	message := headed(format("Here you act as the Kubernetes user %s, in %s.", code(identity.User), codeList(identity.Groups)))
	var lines []mrkdwn
	for _, rights := range identity.Rights[:min(mostLines, len(identity.Rights))] {
		where := mrkdwn("Every namespace")
		if rights.Namespace != "" {
			where = code(rights.Namespace)
		}
		verbs := make([]mrkdwn, len(rights.Verbs))
		for i, verb := range rights.Verbs {
			verbs[i] = sentence(verb)
		}
		lines = append(lines, format("• %s, %s: *%s*", where+inCluster(rights.Cluster), sentence(rights.Resource), join(", ", verbs...)))
	}
	if hidden := len(identity.Rights) - len(lines); hidden > 0 {
		lines = append(lines, format("And %s more. Narrow it down with `-n NAMESPACE`.", number(hidden)))
	}
	if len(lines) == 0 {
		lines = append(lines, "That gives you no rights over a whole namespace. Name a target as `namespace/name`, and the refusal "+
			"shows the RoleBinding that you need.")
	}
	for _, remark := range identity.Remarks {
		lines = append(lines, sentence(remark))
	}
	message.sayLines(lines)
	return message
}
