package fakeslack

import (
	"net/url"
	"slices"
)

// maxUpdateText is in bytes, and holds even beside blocks.
const maxUpdateText = 4000

// maxBlockText is in characters. Slack does not document it, and has been seen to refuse 11,341.
const maxBlockText = 11000

// content checks what a message would show.
func (s *Server) content(text string, encodedBlocks []byte) (Content, answer) {
	blocks, err := ParseBlocks(encodedBlocks)
	switch {
	case err != nil:
		return Content{}, s.reject("invalid_blocks", err.Error())
	case s.workspace.NoCharts && countCharts(blocks) > 0:
		return Content{}, explained("invalid_blocks", "unsupported type: data_visualization")
	case Content{Blocks: blocks}.length() > maxBlockText:
		return Content{}, s.reject("msg_blocks_too_long", text)
	case text == "" && len(blocks) == 0:
		return Content{}, s.reject("no_text", "an empty message")
	case len(blocks) == 0 && tooLong(text, 4000):
		s.violate("Slack would split this text into several messages")
	}
	return Content{Text: text, Blocks: blocks}, answer{}
}

// writable finds a channel that the app may post in.
func (s *Server) writable(id string) (*Channel, answer) {
	switch channel := s.channel(id); {
	case channel == nil, channel.Private && !channel.HasBot:
		return nil, answer{Error: "channel_not_found"}
	case channel.Archived:
		return nil, answer{Error: "is_archived"}
	case !channel.HasBot:
		return nil, answer{Error: "not_in_channel"}
	case channel.ReadOnly:
		return nil, answer{Error: "restricted_action_read_only_channel"}
	default:
		return channel, answer{}
	}
}

func (s *Server) postMessage(form url.Values) answer {
	id := form.Get("channel")
	if s.user(id) != nil {
		id = DirectChannel(id)
	}
	channel, refusal := s.writable(id)
	if refusal.Error != "" {
		return refusal
	}
	if channel.NoThreads && form.Has("thread_ts") {
		return answer{Error: "restricted_action_non_threadable_channel"}
	}
	content, refusal := s.content(form.Get("text"), []byte(form.Get("blocks")))
	if refusal.Error != "" {
		return refusal
	}
	message := Message{Content: content, Channel: id}
	// A reply to a message that is not there lands in the channel.
	if parent := s.message(id, form.Get("thread_ts")); parent != nil && parent.OnlyFor == "" {
		message.Thread = parent.TS
		if parent.Thread != "" {
			s.violate("thread_ts must name the first message of a thread, and not a reply")
		}
	}
	return answer{Channel: id, TS: s.store(message).TS}
}

func (s *Server) update(form url.Values) answer {
	_, refusal := s.writable(form.Get("channel"))
	message := s.message(form.Get("channel"), form.Get("ts"))
	switch {
	case refusal.Error == "is_archived":
		return answer{Error: "is_inactive"}
	case refusal.Error != "":
		return refusal
	case message == nil || message.OnlyFor != "":
		return answer{Error: "message_not_found"}
	case message.frozen:
		return answer{Error: "cant_update_message"}
	case len(form.Get("text")) > maxUpdateText:
		return s.reject("msg_too_long", "chat.update")
	}
	content, refusal := s.content(form.Get("text"), []byte(form.Get("blocks")))
	if refusal.Error != "" {
		return refusal
	}
	message.replace(content)
	return answer{Channel: message.Channel, TS: message.TS}
}

func (s *Server) postEphemeral(form url.Values) answer {
	channel, refusal := s.writable(form.Get("channel"))
	if refusal.Error != "" {
		return refusal
	}
	if !slices.Contains(channel.Members, form.Get("user")) {
		return answer{Error: "user_not_in_channel"}
	}
	content, refusal := s.content(form.Get("text"), []byte(form.Get("blocks")))
	if refusal.Error != "" {
		return refusal
	}
	message := Message{Content: content, Channel: channel.ID, Thread: form.Get("thread_ts"), OnlyFor: form.Get("user")}
	return answer{MessageTS: s.store(message).TS}
}
