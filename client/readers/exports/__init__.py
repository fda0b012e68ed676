"""One module for each app's export. Each has `recognises(file)` and `read(file, options)`.

What a reader cannot tell:

- Some notices are known only by their wording, which wordings.toml lists, in part as model-written translations. One
  that is worded otherwise counts as a message. Those are WhatsApp's deleted messages, missed calls and live locations
  on Android, and its forwards on a desktop; a reaction by SMS to a message that is not in the backup; and Meta's
  reactions, edits and other notices, where their form does not give them away.
- A typed SMS that quotes a whole message is taken for a reaction, unless it has words such as "you" and "said", or ends
  in an emoji.
- Nothing links an edited Instagram message to its earlier version. That is taken to be the writer's most similar
  message of the 16 minutes before, or their last if none agrees by half.
- On Android, a typed line that starts as the phone starts a message is taken for a new one. Words alone in angle
  brackets are taken for a placeholder, and a caption that ends like a file's name for a title. A "writer" whose name is
  a sentence is taken for a system line if they say only one thing, or if it is long and names a community.
- On iOS, pasted text that begins with U+200E is taken for a notice, unless it has an emoji and nothing like a name.
- Without note-tweet.js, only the beginning of a long post on X is read.

SoftBank's emoji, which phones wrote before Unicode had its own, are read as today's in WhatsApp chats and SMS.
"""
