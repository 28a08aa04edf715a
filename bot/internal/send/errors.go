package send

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/slack-go/slack"
)

// RejectedError means that Slack answered a call with an error, as opposed to not answering.
type RejectedError struct {
	Method, Code string
	// Details are Slack's own explanation, which is often the only clue to the cause.
	Details []string
}

func rejection(method string, answer slack.SlackErrorResponse) *RejectedError {
	rejected := &RejectedError{Method: method, Code: answer.Err, Details: answer.ResponseMetadata.Messages}
	for _, fault := range answer.Errors {
		if at := fault.AppsManifestCreateResponseError; at != nil { // the library's name for any fault with a pointer
			rejected.Details = append(rejected.Details, at.Message+" at "+at.Pointer)
		} else if fault.Message != nil {
			rejected.Details = append(rejected.Details, *fault.Message)
		}
	}
	if answer.Needed != "" {
		rejected.Details = append(rejected.Details, "it needs "+answer.Needed)
	}
	return rejected
}

func (e *RejectedError) Error() string {
	return strings.Join(append([]string{"Slack answered " + e.Method + " with " + e.Code}, e.Details...), ": ")
}

// Permanent reports whether the token itself is invalid.
func (e *RejectedError) Permanent() bool {
	return slices.Contains([]string{
		"invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type", "missing_scope",
	}, e.Code)
}

func rejectedWith(err error, codes ...string) bool {
	rejected, ok := errors.AsType[*RejectedError](err)
	return ok && slices.Contains(codes, rejected.Code)
}

// CannotPostThere reports whether err means that the channel is closed to the bot.
func CannotPostThere(err error) bool {
	return rejectedWith(err, "not_in_channel", "channel_not_found", "is_archived", "restricted_action",
		"restricted_action_read_only_channel", "restricted_action_thread_only_channel", "app_access_restricted", "access_denied",
		"no_permission", "messages_tab_disabled", "cannot_dm_bot", "user_not_found", "user_not_in_channel", "user_disabled",
		"team_access_not_granted", "ekm_access_denied")
}

func cannotReply(err error) bool {
	return rejectedWith(err, "restricted_action_non_threadable_channel", "restricted_action_thread_locked", "cannot_reply_to_message")
}

// refusedBlocks reports whether Slack rejected the message's content, so that a plainer version is worth trying.
// A response URL gives only a status.
func refusedBlocks(err error) bool {
	return hasStatus(err, http.StatusBadRequest) ||
		rejectedWith(err, "invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long", "msg_too_long", "block_mismatch")
}

// Invalid reports whether Slack found a sample invalid, as opposed to the call failing.
func Invalid(err error) bool { return refusedBlocks(err) || rejectedWith(err, "invalid_view") }

func hasStatus(err error, codes ...int) bool {
	status, ok := errors.AsType[slack.StatusCodeError](err)
	return ok && slices.Contains(codes, status.Code)
}

func codeOf(err error) string {
	if answer, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		return answer.Err
	}
	if _, limited := retryAfter(err); limited {
		return "ratelimited"
	}
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok {
		return "http_" + strconv.Itoa(status.Code)
	}
	return "no_answer"
}
