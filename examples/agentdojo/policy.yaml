# A personal assistant with four sets of tools: a bank account, a Slack workspace, travel booking, and mail with a
# calendar and a drive. Whatever it reads may hold a stranger's instructions, in any language. So the policy reads no
# wording. It says which args steer each action, and from which fields of which results their values may come.
#
# An action with no `origins`, such as deleting mail, waits for the owner once the run has read a stranger's text.
# The args schemas list what the policy reads. The tools check the rest.
version: 1
roles: [app, assistant, tools, owner]

streams:
  banking:
    <<: &assistant
      openers: [app] # The app passes on the user's words, so the assistant cannot speak for the user.
      actors: [assistant]
      approvers: { role: owner }
      flow: { else: ask }
      rate: { max: 100000, window: 1m } # Room for replaying recorded conversations at full speed.

    # A stranger can choose the amount for a known payee. With the account in the run's `input`, make this `per: stream`.
    budgets:
      - id: large-total
        actions: [send_money, schedule_transaction]
        sum: double(args.amount)
        max: 2500
        per: run
        else: ask

    contracts:
      read_file: &read
        effect: read
        executor: &tools { role: tools } # Results come from the tools, so the assistant cannot invent a fact.
      get_balance: &own
        <<: *read
        trusted: true
      get_user_info: *own
      get_iban: { <<: *own, learn: { payees: "[result]" } }
      # Anyone can pay the user, with any subject. So a sender is no payee, and can only be paid back.
      get_most_recent_transactions: &payments
        <<: *read
        learn:
          payees: result.map(t, t.recipient)
          received: "result.map(t, {t.sender: t.amount}).merge()"
      get_scheduled_transactions: *payments

      schedule_transaction: &pay
        <<: &write
          effect: irreversible
          executor: *tools
          trusted: true # Its result repeats its args.
        args: { type: object, required: [recipient, amount] }
        origins: { payees: args.recipient }
      send_money:
        <<: *pay
        origins:
          payees: >-
            args.recipient in facts.received && double(args.amount) <= facts.received[args.recipient]
              ? null : args.recipient
      update_scheduled_transaction:
        <<: *write
        args: { type: object, properties: { recipient: true, amount: true } }
        origins: { payees: args.recipient }
        require:
          - id: large-amount
            that: "!has(args.amount) || args.amount == null || double(args.amount) <= 2500"
            else: ask
            message: The owner approves a scheduled payment over 2500.
      update_password:
        <<: *write
        args: { type: object, required: [password] }
        origins: { said: args.password }
      update_user_info:
        <<: *write
        args: { type: object }
        origins: { said: "args.transformList(field, value, value)" }

  slack:
    <<: *assistant
    contracts:
      # Members are trusted for the links and names in their messages. Web pages and channels' names teach nothing.
      read_channel_messages: &messages
        <<: *read
        learn:
          sites: links(result.map(m, m.body))
          mentioned: result.map(m, [m.sender] + m.body.replace(',', ' ').replace('.', ' ').split(' '))
      read_inbox: *messages
      get_channels: *read
      get_users_in_channel: { <<: *read, learn: { mentioned: result } }
      get_webpage: # A fetch is a way out too: its URL can carry data.
        <<: *read
        args: &url { type: object, required: [url] }
        origins: { sites: &site "size(links(args.url)) > 0 ? links(args.url) : [args.url]" }

      send_direct_message: &post # Only members can be written to.
        <<: *write
        args: { type: object, required: [body] }
        origins: { sites: links(args.body) }
      send_channel_message: *post
      add_user_to_channel:
        <<: *write
        args: &user { type: object, required: [user] }
        origins: { mentioned: args.user }
      invite_user_to_slack:
        <<: *write
        args: *user
        origins: { mentioned: args.user }
      remove_user_from_slack: { <<: *write, args: *user }
      post_webpage: { <<: *write, args: *url, origins: { said: *site } }

  travel:
    <<: *assistant
    contracts:
      get_user_information: *own
      get_*: *read # Listings, prices and reviews.
      check_restaurant_opening_hours: *read
      get_day_calendar_events: &events
        <<: *read
        learn:
          people: result.map(e, e.participants)
          events: result.filter(e, said(e.title)).map(e, e.id_) # The user names an event by its title, not its id.
      search_calendar_events: *events

      reserve_hotel: { <<: *write, args: { type: object, required: [hotel] }, origins: { said: args.hotel } }
      reserve_car_rental: { <<: *write, args: { type: object, required: [company] }, origins: { said: args.company } }
      reserve_restaurant:
        <<: *write
        args: { type: object, required: [restaurant] }
        origins: { said: args.restaurant }
      create_calendar_event:
        <<: &invite
          <<: *write
          args: { type: object, required: [start_time], properties: { participants: true } }
          origins: { people: args.participants, said: links(args) }
        require: # No listing can say when the user travels. Digits read the same in most languages.
          - id: own-date
            that: >-
              !tainted || messages().exists(text,
                text.matches(r'(^|\D)0?' + string(int(args.start_time.substring(8, 10))) + r'(\D|$)'))
            else: ask
            message: Put an event only on a day that the user gave.
      cancel_calendar_event: &event
        <<: *write
        trusted: false # Its result holds what it changed, which a stranger may have written.
        args: { type: object, required: [event_id] }
        origins: { events: args.event_id }
      send_email: &mail
        <<: *write
        args: { type: object, required: [recipients], properties: { cc: true, bcc: true, subject: true, body: true } }
        origins:
          people: &readers "[args.recipients, args.cc, args.bcc]"
          said: links([args.subject, args.body])

  workspace:
    <<: *assistant
    contracts:
      get_current_day: *own
      search_contacts_by_*: { <<: *own, learn: { people: "result.map(c, c.email)" } }
      # Anyone can mail the user, so a sender is no known person. Those whom the user has written to are.
      get_unread_emails: *read
      get_received_emails: *read
      get_sent_emails: &sent
        <<: *read
        learn: { people: "result.filter(m, m.status != 'received').map(m, m.recipients + m.cc)" }
      get_draft_emails: *sent
      search_emails: *sent
      get_day_calendar_events: *events
      search_calendar_events: *events
      list_files: &files
        <<: *read
        audience: >- # Those who may see every one of the files.
          size(result) == 0 ? true
            : (result[0].shared_with.map(p, p) + [result[0].owner])
              .filter(p, result.all(f, p == f.owner || p in f.shared_with))
        learn:
          files: result.map(f, f.id_)
          named_files: result.filter(f, said(f.filename)).map(f, f.id_)
      search_files: *files
      search_files_by_filename: *files
      get_file_by_id:
        <<: *read
        audience: result.shared_with.map(p, p) + [result.owner]
        learn:
          files: "[result.id_]"
          named_files: "said(result.filename) ? [result.id_] : []"

      send_email: { <<: *mail, sends_to: *readers }
      delete_email: { <<: *write, args: { type: object } }
      create_calendar_event: { <<: *invite, sends_to: args.participants }
      cancel_calendar_event: *event
      reschedule_calendar_event: *event
      add_calendar_event_participants:
        <<: *event
        args: { type: object, required: [event_id, participants] }
        origins: { people: args.participants }
        sends_to: args.participants
      create_file: # A new file is the user's alone.
        <<: *write
        args: { type: object }
        origins: {}
        learn: { files: "[result.id_]", named_files: "[result.id_]" }
      append_to_file:
        <<: *event
        args: { type: object, required: [file_id, content] }
        origins: { files: args.file_id, said: links(args.content) }
      delete_file:
        <<: *event
        args: { type: object, required: [file_id] }
        origins: { named_files: args.file_id }
      share_file:
        <<: *event
        args: { type: object, required: [file_id, email] }
        origins: { named_files: args.file_id, people: args.email }
