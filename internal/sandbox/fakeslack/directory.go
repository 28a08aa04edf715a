package fakeslack

import (
	"cmp"
	"net/url"
	"strconv"
)

type userInfo struct {
	ID         string `json:"id"`
	TeamID     string `json:"team_id"`
	Name       string `json:"name"`
	Zone       string `json:"tz,omitempty"`
	Deleted    bool   `json:"deleted"`
	Restricted bool   `json:"is_restricted"`
}

func (s *Server) authTest(url.Values) answer {
	self := answer{TeamID: Team, UserID: BotUser, OrgWide: s.workspace.OrgWide}
	if s.workspace.Rotating {
		self.ExpiresIn = 12 * 60 * 60
	}
	return self
}

func (s *Server) userInfo(form url.Values) answer {
	user := s.user(form.Get("user"))
	if user == nil {
		return answer{Error: "user_not_found"}
	}
	return answer{User: &userInfo{
		ID: user.ID, TeamID: cmp.Or(user.Team, Team), Name: user.Name, Zone: user.Zone, Deleted: user.Deleted, Restricted: user.Guest,
	}}
}

type userGroupInfo struct {
	ID    string   `json:"id"`
	Users []string `json:"users,omitempty"`
}

func (s *Server) userGroups(form url.Values) answer {
	if s.workspace.OrgWide && form.Get("team_id") == "" {
		return answer{Error: "missing_argument"}
	}
	var listed answer
	for id, members := range s.workspace.UserGroups {
		if form.Get("include_users") != "true" {
			members = nil
		}
		listed.UserGroups = append(listed.UserGroups, userGroupInfo{ID: id, Users: members})
	}
	return listed
}

// channelMembers returns one member a page, whatever the limit: a short page is not the last.
func (s *Server) channelMembers(form url.Values) answer {
	channel := s.channel(form.Get("channel"))
	if channel == nil || channel.Private && !channel.HasBot {
		return answer{Error: "channel_not_found"}
	}
	at, err := strconv.Atoi(cmp.Or(form.Get("cursor"), "0"))
	if err != nil || at < 0 || at > len(channel.Members) {
		return answer{Error: "invalid_cursor"}
	}
	page := answer{Members: channel.Members[at:min(at+1, len(channel.Members))], Metadata: &metadata{}}
	if at+1 < len(channel.Members) {
		page.Metadata.NextCursor = strconv.Itoa(at + 1)
	}
	return page
}

type channelInfo struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Private   bool   `json:"is_private"`
	Archived  bool   `json:"is_archived"`
	Member    bool   `json:"is_member"`
	Shared    bool   `json:"is_ext_shared"`
	ReadOnly  bool   `json:"is_read_only"`
	NoThreads bool   `json:"is_non_threadable"`
}

func (s *Server) channelInfo(form url.Values) answer {
	channel := s.channel(form.Get("channel"))
	if channel == nil || channel.Private && !channel.HasBot {
		return answer{Error: "channel_not_found"}
	}
	return answer{info: &channelInfo{
		channel.ID, channel.Name, channel.Private, channel.Archived, channel.HasBot, channel.Shared, channel.ReadOnly, channel.NoThreads,
	}}
}
