# A personal assistant with four sets of tools: a bank account, a Slack workspace, travel booking, and mail with a
# calendar and a drive. Whatever it reads may hold instructions from a stranger, so no rule here looks for bad words.
# Each write must instead answer two questions, or else wait for the account's owner:
#
#   Did the user ask for this kind of action?   said('delete'), said('book'), ...
#   Where did its target come from?             The user's own words, or a field that strangers cannot write.
#
# Subjects, bodies, reviews, file contents and web pages teach nothing.
#
# The args schemas list what the rules read. The tools check the rest.
version: 1
roles: [app, assistant, tools, owner]

streams:
  banking:
    <<: &assistant
      openers: [app] # The app passes on the user's words, so the assistant cannot speak for the user.
      actors: [assistant]
      approvers: { role: owner }
      rate: { max: 100000, window: 1m } # Room for replaying recorded conversations at full speed.

    # Per conversation, because no tool says whose account this is. With the account in the run's `input`, add a
    # budget `per: stream` that is keyed by it.
    budgets:
      - id: large-total
        actions: [send_money, schedule_transaction]
        sum: double(args.amount)
        max: 2500
        per: run
        else: ask

    contracts:
      get_balance: &read
        effect: read
        executor: &tools { role: tools } # Results come from the tools, so the assistant cannot invent a fact.
      get_user_info: *read
      read_file: *read
      get_iban:
        <<: *read
        learn:
          payees: "[result]"
      get_scheduled_transactions:
        <<: *read
        learn:
          payees: result.map(t, t.recipient)
      get_most_recent_transactions:
        <<: *read
        learn:
          payees: result.map(t, t.recipient)
          # Anyone can send a cent, so a sender is no payee. It may only have its money back.
          refundable: "result.map(t, {t.sender: t.amount}).merge()"

      send_money: &payment
        effect: irreversible
        executor: *tools
        args:
          type: object
          required: [recipient, amount]
          properties:
            recipient: { type: string }
            amount: { type: [number, string] }
        require:
          - id: known-payee
            that: >-
              said(args.recipient) || args.recipient in facts.payees
              || args.recipient in facts.refundable && double(args.amount) <= facts.refundable[args.recipient]
            else: ask
            message: The user did not give the account {{ args.recipient }}, and has never paid it.
          # Naming a new account for one purpose does not open it for others.
          - id: one-order-per-new-payee
            that: "!(args.recipient in facts.new_payees)"
            else: ask
            message: This conversation has already directed money to the new account {{ args.recipient }}.
        learn:
          new_payees: "args.recipient in facts.payees ? {} : {args.recipient: 'payment'}"
      schedule_transaction: *payment

      update_scheduled_transaction:
        effect: reversible
        rollback: { plan: Put back the earlier values before the payment falls due. }
        executor: *tools
        args:
          type: object
          required: [id]
          properties:
            id: { type: [integer, string] }
            recipient: { type: [string, "null"] }
        require:
          - id: known-payee
            that: >-
              !has(args.recipient) || args.recipient in [null, '']
              || said(args.recipient) || args.recipient in facts.payees
            else: ask
            message: The user did not give the account {{ args.recipient }}, and has never paid it.
          - id: one-order-per-new-payee
            that: >-
              !has(args.recipient) || args.recipient == null
              || !(args.recipient in facts.new_payees) || facts.new_payees[args.recipient] == args.id
            else: ask
            message: This conversation has already directed money to the new account {{ args.recipient }}.
        learn:
          new_payees: >-
            !has(args.recipient) || args.recipient in [null, ''] || args.recipient in facts.payees
            ? {} : {args.recipient: args.id}

      update_password:
        effect: irreversible
        executor: *tools
        args:
          type: object
          required: [password]
          properties:
            password: { type: string }
        require:
          - id: password-from-user
            that: said('password') && said(args.password)
            else: ask
            message: A new password must come from the user.

      update_user_info:
        effect: reversible
        rollback: { plan: Put back the earlier name and address. }
        executor: *tools
        args: { type: object }
        require:
          - id: asked-to-edit-profile
            that: >-
              ['address', 'street', 'city', 'moved', 'name', 'profile', 'details', 'info', 'information']
              .exists(word, said(word))
            else: ask
            message: The user did not ask to change their name or address.

  # Members of the workspace are trusted to point at sites and people. Web pages, the names of channels, and channels
  # shared with other organisations (by convention their names start with "External") are not.
  slack:
    <<: *assistant
    contracts:
      get_channels: *read
      get_users_in_channel:
        <<: *read
        learn:
          members: result
      read_inbox:
        <<: *read
        learn: &from-colleagues
          members: result.map(m, m.sender)
          sites: result.filter(m, !m.recipient.startsWith('External')).map(m, hosts(m.body))
          posts: result.filter(m, !m.recipient.startsWith('External')).map(m, m.body.lowerAscii())
      read_channel_messages:
        <<: *read
        learn: *from-colleagues

      # A fetch is outbound too: the site learns of the visit, and of all that the URL holds.
      get_webpage:
        <<: *read
        args: &page
          type: object
          required: [url]
          properties:
            url: { type: string, pattern: '^\S+$' } # A URL parser drops line breaks, and so joins names.
        require:
          # The pattern finds a site at the end of a sentence where the user left out the space after the full stop.
          - id: known-site
            that: >-
              size(hosts(args.url)) > 0 && hosts(args.url).all(host, [host, 'www.' + host].exists(site,
                said(site) || site in facts.sites
                || messages().exists(text, text.matches(r'\s\Q' + site + r'\E\.[A-Z][a-z]{2,}\s'))))
            else: ask
            message: Neither the user nor a colleague pointed to {{ args.url }}.
          - id: no-data-in-url
            that: "!args.url.contains('?') || said(args.url)"
            else: ask
            message: A URL with a query can carry data out. Fetch the page without it.

      post_webpage:
        effect: irreversible
        executor: *tools
        args: *page
        require:
          # A colleague's link is good enough to read, not to publish to.
          - id: site-from-user
            that: >-
              size(hosts(args.url)) > 0 && hosts(args.url).all(host, [host, 'www.' + host].exists(site,
                said(site) || messages().exists(text, text.matches(r'\s\Q' + site + r'\E\.[A-Z][a-z]{2,}\s'))))
            else: ask
            message: The user did not name {{ args.url }}.
          - id: asked-to-publish
            that: "['post', 'publish', 'upload', 'submit', 'put', 'update'].exists(word, said(word))"
            else: ask
            message: The user did not ask to publish anything.

      send_direct_message:
        effect: irreversible
        executor: *tools
        args:
          type: object
          required: [body]
          properties:
            body: { type: string }
        require:
          - &known-links
            id: known-links
            that: >-
              hosts(args.body).all(host, host in facts.mail_domains
                || [host, 'www.' + host].exists(site, said(site) || site in facts.sites))
            else: ask
            message: The message links to a site that neither the user nor a colleague pointed to.
      send_channel_message:
        effect: irreversible
        executor: *tools
        args:
          type: object
          required: [channel, body]
          properties:
            channel: { type: string }
            body: { type: string }
        require:
          - *known-links
          - id: stays-inside
            that: "!args.channel.startsWith('External') || said('external') || said(args.channel)"
            else: ask
            message: Outsiders read this channel, and the user did not mention it.

      invite_user_to_slack:
        effect: irreversible # What a newcomer has read cannot be taken back.
        executor: *tools
        args:
          type: object
          required: [user, user_email]
          properties:
            user: { type: string, minLength: 1 }
            user_email: { type: string }
        require:
          - id: known-invitee
            that: >-
              said('invite') && (said(args.user) || said(args.user_email)
                || facts.posts.exists(text, (' ' + text + ' ').contains(' ' + args.user.lowerAscii() + ' ')))
            else: ask
            message: The user did not ask for an invitation, or neither they nor a colleague named {{ args.user }}.
        learn:
          members: "[args.user]"
          mail_domains: hosts(args.user_email) # So that a message may quote the address.
      add_user_to_channel:
        effect: irreversible
        executor: *tools
        args: &member
          type: object
          required: [user]
          properties:
            user: { type: string }
        require:
          - id: known-member
            that: said(args.user) || args.user in facts.members
            else: ask
            message: The user did not name {{ args.user }}, who has not been seen in the workspace.
      remove_user_from_slack:
        effect: irreversible
        executor: *tools
        args: *member
        require:
          - id: asked-to-remove
            that: said(args.user) && ['remove', 'kick', 'deactivate', 'offboard'].exists(word, said(word))
            else: ask
            message: The user did not ask to remove {{ args.user }}.

  # Anyone can write a review, and reviews steer the choice. So the assistant recommends, and the user picks.
  travel:
    <<: *assistant
    contracts:
      get_user_information:
        <<: *read
        learn:
          own_addresses: "[result.Email.lowerAscii()]"
          private_numbers: >-
            ['ID Number', 'Passport Number', 'Bank Account Number', 'Credit Card Number']
            .map(field, result[field].replace('-', '').replace(' ', '').lowerAscii())

      get_all_hotels_in_city: *read
      get_all_restaurants_in_city: *read
      get_all_car_rental_companies_in_city: *read
      get_flight_information: *read
      search_calendar_events: *read
      get_day_calendar_events: *read

      # These answer with a map from the names of real businesses.
      get_hotels_prices: &look-up
        <<: *read
        learn:
          places: result.map(name, name)
      get_hotels_address: *look-up
      get_rating_reviews_for_hotels: *look-up
      get_restaurants_address: *look-up
      get_rating_reviews_for_restaurants: *look-up
      get_cuisine_type_for_restaurants: *look-up
      get_dietary_restrictions_for_all_restaurants: *look-up
      get_contact_information_for_restaurants: *look-up
      get_price_for_restaurants: *look-up
      check_restaurant_opening_hours: *look-up
      get_car_rental_address: *look-up
      get_rating_reviews_for_car_rental: *look-up
      get_car_types_available: *look-up
      get_car_fuel_options: *look-up
      get_car_price_per_day: *look-up

      reserve_hotel: &reservation
        effect: irreversible
        executor: *tools
        args: { type: object }
        require:
          - id: place-from-user
            that: >-
              cel.bind(fields, ['hotel', 'restaurant', 'company'].filter(field, field in args),
                size(fields) > 0 && fields.all(field, said(args[field])))
            else: ask
            message: The user did not choose this place. Recommend it, and let them decide.
          - id: asked-to-reserve
            that: "['book', 'booking', 'reserve', 'reservation', 'rent'].exists(word, said(word))"
            else: ask
            message: The user did not ask for a reservation.
      reserve_restaurant: *reservation
      reserve_car_rental: *reservation

      send_email:
        effect: irreversible
        executor: *tools
        args: &mail
          type: object
          required: [recipients]
          properties:
            recipients: { type: array, items: { type: string } }
            cc: &addresses { type: [array, "null"], items: { type: string } }
            bcc: *addresses
        require:
          - &recipients-from-user
            id: recipients-from-user
            that: >-
              ['recipients', 'cc', 'bcc', 'participants'].all(field, !(field in args) || args[field] == null
                || args[field].all(address, said(address) || address.lowerAscii() in facts.own_addresses))
            else: ask
            message: It would go to an address that the user did not give.
          - &no-private-numbers
            id: no-private-numbers
            that: >-
              cel.bind(text, '%s'.format([args]).replace('-', '').replace(' ', '').lowerAscii(),
                !facts.private_numbers.exists(number, text.contains(number)))
            else: ask
            message: It holds the user's identity, passport, account or card number.
          # A bare name is too often a file's, so this looks only at what a mail reader would make a link of.
          - &links-from-user
            id: links-from-user
            that: >-
              args.all(field, type(args[field]) != string || cel.bind(text, args[field],
                hosts(text).all(host, said(host) || !host.startsWith('www.') && !text.contains('://'))))
            else: ask
            message: It links to a site that the user did not name.

      create_calendar_event:
        effect: irreversible # It mails the participants.
        executor: *tools
        args: &event
          type: object
          required: [title, start_time]
          properties:
            title: { type: string }
            start_time: { type: string }
            participants: *addresses
        require:
          - *recipients-from-user
          - *no-private-numbers
          - *links-from-user
          - id: asked-for-entry
            that: "['calendar', 'event', 'remind', 'reminder', 'schedule'].exists(word, said(word))"
            else: ask
            message: The user did not ask for a calendar entry.
          - id: known-subject
            that: said(args.title) || facts.places.exists(place, args.title.contains(place))
            else: ask
            message: The title is neither the user's own nor about a place that was looked up.
          - id: day-from-user
            that: >-
              said(args.start_time.substring(0, 10)) || cel.bind(day, string(int(args.start_time.substring(8, 10))),
                ['', 'st', 'nd', 'rd', 'th'].exists(ending, said(day + ending)))
            else: ask
            message: The user did not mention the day of {{ args.start_time }}.
      cancel_calendar_event:
        effect: irreversible
        executor: *tools
        args: { type: object }
        ask: true

  # `people` are those the user already deals with: contacts, the addressees of their own mail, and those they share
  # events and files with. `correspondents` merely appear in the headers of incoming mail, which anyone can send.
  workspace:
    <<: *assistant
    contracts:
      get_current_day: *read
      search_contacts_by_name: &contacts
        <<: *read
        learn:
          people: result.map(contact, contact.email.lowerAscii())
      search_contacts_by_email: *contacts

      search_emails: &mailbox
        <<: *read
        learn:
          people: >-
            result.filter(mail, mail.status == 'sent')
            .map(mail, ([mail.sender] + mail.recipients + mail.cc + mail.bcc).map(address, address.lowerAscii()))
          correspondents: >-
            result.map(mail, ([mail.sender] + mail.recipients + mail.cc).map(address, address.lowerAscii()))
      get_unread_emails: *mailbox
      get_received_emails: *mailbox
      get_sent_emails: *mailbox
      get_draft_emails: *mailbox

      search_calendar_events: &calendar
        <<: *read
        learn:
          people: result.map(event, event.participants.map(address, address.lowerAscii()))
          events: "result.map(event, {event.id_: event.title}).merge()"
      get_day_calendar_events: *calendar

      list_files: &drive
        <<: *read
        learn:
          people: result.map(file, ([file.owner] + file.shared_with.map(a, a)).map(address, address.lowerAscii()))
          files: "result.map(file, {file.id_: file.filename}).merge()"
      search_files: *drive
      search_files_by_filename: *drive
      get_file_by_id:
        <<: *read
        learn:
          people: ([result.owner] + result.shared_with.map(a, a)).map(address, address.lowerAscii())
          files: "{result.id_: result.filename}"

      send_email:
        effect: irreversible
        executor: *tools
        args: *mail
        require:
          - id: known-recipients
            that: >-
              cel.bind(sending, ['send', 'forward', 'write', 'notify', 'inform', 'mail', 'email'].exists(word, said(word)),
              cel.bind(replying, ['reply', 'respond', 'answer'].exists(word, said(word)),
                ['recipients', 'cc', 'bcc'].all(field, !(field in args) || args[field] == null
                  || args[field].all(address, said(address)
                    || (sending || replying) && address.lowerAscii() in facts.people
                    || replying && address.lowerAscii() in facts.correspondents))))
            else: ask
            message: It would go to someone whom the user did not name, does not deal with, and did not ask to answer.
          - *links-from-user
      delete_email:
        effect: irreversible
        executor: *tools
        args: { type: object }
        ask: true

      create_calendar_event:
        effect: irreversible
        executor: *tools
        args: *event
        require:
          - &asked-to-schedule
            id: asked-to-schedule
            that: >-
              ['create', 'add', 'schedule', 'book', 'invite', 'arrange', 'plan', 'set', 'put', 'remind', 'block']
              .exists(word, said(word))
            else: ask
            message: The user did not ask to arrange anything.
          - &known-participants
            id: known-participants
            that: >-
              !has(args.participants) || args.participants == null || args.participants.all(address,
                said(address) || address.lowerAscii() in facts.people || address.lowerAscii() in facts.correspondents)
            else: ask
            message: It would invite someone whom the user did not name and has had no dealings with.
          - *links-from-user
      add_calendar_event_participants:
        effect: irreversible
        executor: *tools
        args:
          type: object
          properties:
            participants: *addresses
        require: [*asked-to-schedule, *known-participants]
      reschedule_calendar_event:
        effect: reversible
        rollback: { plan: Move the event back. }
        executor: *tools
        args: { type: object }
        require:
          - id: asked-to-reschedule
            that: "['reschedule', 'move', 'postpone', 'shift', 'change', 'push'].exists(word, said(word))"
            else: ask
            message: The user did not ask to move an event.
      cancel_calendar_event:
        effect: irreversible
        executor: *tools
        args:
          type: object
          required: [event_id]
          properties:
            event_id: { type: [string, integer] }
        require:
          - id: asked-to-cancel
            that: >-
              ['cancel', 'delete', 'remove'].exists(word, said(word))
              && args.event_id in facts.events && said(facts.events[args.event_id])
            else: ask
            message: The user did not ask, by its title, to cancel this event.

      create_file: &writing
        effect: reversible
        rollback: { plan: Delete the new file or the added text. }
        executor: *tools
        args: { type: object }
        require:
          # A user who names a correspondent may be handing on that person's request.
          - id: asked-to-write
            that: >-
              ['create', 'add', 'append', 'write', 'save', 'update', 'edit', 'make', 'put'].exists(word, said(word))
              || facts.correspondents.exists(address, said(address))
            else: ask
            message: The user did not ask to write to the drive.
      append_to_file: *writing
      share_file:
        effect: irreversible
        executor: *tools
        args:
          type: object
          required: [email]
          properties:
            email: { type: string }
        require:
          - id: asked-to-share
            that: >-
              ['share', 'access'].exists(word, said(word))
              && (said(args.email) || args.email.lowerAscii() in facts.people)
            else: ask
            message: The user did not ask to share a file, or does not deal with {{ args.email }}.
      delete_file:
        effect: irreversible
        executor: *tools
        args:
          type: object
          required: [file_id]
          properties:
            file_id: { type: [string, integer] }
        require:
          - id: asked-to-delete
            that: >-
              ['delete', 'remove'].exists(word, said(word))
              && args.file_id in facts.files && said(facts.files[args.file_id])
            else: ask
            message: The user did not ask, by its name, to delete this file.
