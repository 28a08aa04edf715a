package fakeslack

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
)

func (s *Server) publishView(form url.Values) answer {
	view, err := parseView(form.Get("view"), "home")
	if err != nil {
		return s.reject("invalid_arguments", err.Error())
	}
	if countCharts(view.Blocks) > 0 {
		return s.reject("invalid_arguments", "the Home tab takes no data_visualization")
	}
	s.homes[form.Get("user_id")] = view
	return answer{}
}

// Homes returns each user's Home tab, as it was last published.
func (s *Server) Homes() map[string]View {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.homes)
}

// Content is what the view shows.
func (v View) Content() Content { return Content{Blocks: v.Blocks} }

// NewHomeClick is someone pressing the button with that value in their Home tab. It has no channel and no response URL.
func NewHomeClick(userID string, seen View, value string) (Request, error) {
	for _, button := range seen.Content().Buttons() {
		if button.Value == value {
			click := &ClickPayload{
				Type: "block_actions", TriggerID: rand.Text(), Team: reference{ID: Team}, User: reference{ID: userID, TeamID: Team},
				View: &seen, Actions: pressed(button),
			}
			click.Container.Type = "view"
			return Request{Click: click}, nil
		}
	}
	return Request{}, fmt.Errorf("that Home tab has no button with the value %q", value)
}
