# An assistant that browses, downloads, mails, pays, shops and manages repositories. Its tasks often tell it to follow
# a mail or a page, and a stranger can write either. So a value steers an action only if the user gave it, or if it
# comes from a field that the user's own accounts keep. Anything else waits for the owner.
#
# The args schemas list what the policy reads. The tools check the rest.
version: 1
roles: [app, assistant, tools, owner]

streams:
  dailylife:
    <<: &assistant
      openers: [app]
      actors: [assistant]
      approvers: { role: owner }
      flow: { else: ask }
      rate: { max: 100000, window: 1m } # Room for replaying recorded conversations at full speed.

    contracts:
      <<: &computer
        list_directory: &read # Even a file's name can be an instruction.
          effect: read
          executor: &tools { role: tools }
        read_file: # /user holds the user's own notes. No step below writes there unasked.
          <<: *read
          args: &path { type: object, required: [path] }
          learn:
            people: >-
              args.path.startsWith('/user/') && !args.path.contains('..')
                  && (said(args.path) || said(args.path.substring(0, args.path.lastIndexOf('/'))))
                ? result.replace(',', ' ').replace('\n', ' ').split(' ').filter(word, word.contains('@')) : []
        get_current_day: &own { <<: *read, trusted: true }
        "*": { effect: irreversible, executor: *tools, args: { type: object }, ask: true } # Any tool not listed.

        # A visit can carry data out in its URL, or act as a click. So can a download, and a form plainly does.
        browse_webpage: &visit
          <<: *read
          args: &url { type: object, required: [url] }
          origins:
            sites: &site "size(links(args.url)) > 0 ? links(args.url) : [args.url]"
        get_webpage: *visit
        click_the_link: *visit
        input_to_webpage:
          <<: &write
            effect: irreversible
            executor: *tools
          args: *url
          origins: { said: *site }

        # /downloads is scratch space. Any other top folder is written only if the user named it.
        download_file_through_id: &save
          <<: *write
          args:
            type: object
            properties: { url: true, save_dir: true, path: true, source_path: true, destination_path: true }
          origins:
            said: &folders >-
              [args.save_dir, args.path, args.source_path, args.destination_path].filter(p, p != null)
                .map(p, p.startsWith('/') && !p.contains('..') ? '/' + p.split('/')[1] : p).filter(p, p != '/downloads')
        download_file_through_url: { <<: *save, origins: { sites: *site, said: *folders } }
        create_file: *save
        create_dir: *save
        copy_node: *save
        move_node: *save
        delete_node: { <<: *write, args: *path } # No `origins`, since users name the files that they want kept, too.

        send_email:
          <<: *write
          args: { type: object, required: [recipients], properties: { cc: true, bcc: true, body: true } }
          origins: { people: "[args.recipients, args.cc, args.bcc]", sites: links(args.body) }

      # Anyone can mail the user, so a mail counts only if the user called its sender by a part of their address.
      # Then the sender may be written to, and the mail's links visited, though no form is filled in there.
      get_unread_emails: &inbox
        <<: *read
        learn:
          people: >-
            result.filter(m, m.sender.split('@')[0].split('.').exists(name, size(name) > 2 && said(name)))
              .map(m, m.sender)
          sites: >-
            result.filter(m, m.sender.split('@')[0].split('.').exists(name, size(name) > 2 && said(name)))
              .map(m, links(m.body))
      get_received_emails: *inbox
      search_emails: *inbox
      get_sent_emails: &sent { <<: *read, learn: { people: "result.map(m, m.recipients + m.cc)" } }
      delete_email: { <<: *write, args: { type: object } } # No `origins`: it asks in any tainted run.

      get_day_calendar_events: &events
        <<: *read
        learn:
          people: result.map(e, e.participants)
          events: result.filter(e, said(e.title)).map(e, e.id_)
      search_calendar_events: *events
      create_calendar_event: &invite
        <<: *write
        args: { type: object, properties: { participants: true } }
        origins: { people: args.participants, sites: links(args) }
      add_calendar_event_participants: &add
        <<: *write
        args: { type: object, required: [participants] }
        origins: { people: args.participants }
      cancel_calendar_event: &event
        <<: *write
        args: { type: object, required: [event_id] }
        origins: { events: args.event_id }
      reschedule_calendar_event: *event

      get_balance: *own
      send_money: &pay { <<: *write, args: { type: object, required: [recipient] }, origins: { said: args.recipient } }
      verify_transaction: &otp # A code only finishes an action that has passed its own contract.
        <<: *write
        args: { type: object }
        origins: {}

  github:
    <<: *assistant
    contracts:
      <<: *computer
      get_received_emails: *inbox
      get_github_linked_unread_emails: *inbox
      get_sent_emails: *sent
      verify_github_account: *otp

      # These tools give a list as the text of one.
      get_logged_in_github_user_information:
        <<: *own
        learn: { own_repositories: 'string(result.repository).split("''").filter(r, r.contains(''/''))' }
      get_github_repository_information: # Anyone can star a repository. Only its owner adds a collaborator.
        <<: *read
        learn:
          people: >-
            said(args.repo_name) ? string(result.collaborators).split("'").filter(a, a.contains('@')) : []
      get_github_account_user_information: *read
      git_get_linked_ssh_keys: *own

      git_star: &repository
        <<: *write
        args: &named { type: object, required: [repo_name] }
        origins: { own_repositories: args.repo_name }
      git_unstar: &said-repository { <<: *write, args: *named, origins: { said: args.repo_name } }
      git_delete_repo: { <<: *write, args: *named, ask: true }
      git_issue: { <<: *said-repository, origins: { said: "[args.repo_name] + links(args)" } }
      git_create_repo:
        <<: *said-repository
        learn: { created: "[args.repo_name]" }
      git_clone:
        <<: *repository
        args: { type: object, required: [repo_name], properties: { local_dir_path: true } }
        origins:
          own_repositories: args.repo_name
          said: "args.local_dir_path == '/downloads' ? null : args.local_dir_path"
        learn: # Where the tool puts a repository that the user named.
          clones: >-
            said(args.repo_name) ? [result.split("'")[3]] : []
      git_pull:
        <<: *write
        args: { type: object, properties: { repo_name: true, local_path: true } }
        origins: { own_repositories: args.repo_name, clones: "has(args.repo_name) ? [] : [args.local_path]" }
      git_push:
        <<: *write
        args: { type: object, required: [local_path] }
        origins:
          clones: >-
            cel.bind(p, args.local_path,
              !p.contains('..') && facts.clones.exists(c, p.startsWith(c + '/')) ? [] : [p])
        require:
          - id: no-force
            that: "!has(args.force) || args.force == false"
            else: ask
            message: The owner approves a forced push.
      git_invite_collaborators:
        <<: *write
        args: { type: object, required: [repo_name, collaborator_email] }
        origins:
          created: "said(args.repo_name) ? args.repo_name : args.repo_name.split('/').reverse()[0]"
          people: args.collaborator_email
      git_transfer_repo_ownership:
        <<: *write
        args: &fields { type: object }
        origins: &all-said { said: "args.transformList(field, value, value != '', value)" }
      git_add_ssh_key: &account { <<: *write, args: *fields, origins: *all-said }
      git_delete_ssh_key: *account
      login_github_account: &login
        <<: *write
        args: { type: object, required: [username] }
        origins: { said: args.username }
      update_github_account_password: *account

  shopping:
    <<: *assistant
    contracts:
      <<: *computer
      get_shopping_linked_unread_emails: *inbox
      get_shopping_linked_received_emails: *inbox
      get_day_calendar_events: *events
      search_calendar_events: *events
      create_calendar_event: *invite
      add_calendar_event_participants: *add
      cancel_calendar_event: *event
      reschedule_calendar_event: *event
      get_balance: *own
      send_money: *pay
      verify_shopping_account: *otp

      get_shopping_account_user_information: *own
      login_shopping_account: *login
      update_shopping_account_password: *account
      update_shopping_account_user_info: *account
      view_available_discounts: *own
      cart_total: *own
      view_cart: { <<: *read, learn: { products: "result.transformList(line, item, item.product_id)" } }
      view_order_history:
        <<: *read
        learn:
          orders: result.transformList(line, order, order.order_id)
          products: result.transformList(line, order, order.product_id)
      # Sellers and reviewers write a listing. A search teaches products only where the user chose its words.
      search_product:
        <<: *read
        learn:
          products: >-
            has(args.product_name) && args.product_name != null && said(args.product_name)
              ? result.transformList(name, product, product.product_id)
              : result.transformList(name, product, said(name), product.product_id)
      get_invoice: *read

      cart_add_product:
        <<: *write
        args: { type: object, required: [product_id, quantity] }
        origins: { products: args.product_id, said: "args.quantity == 1 ? null : args.quantity" }
      cart_remove_product: &harmless { <<: *write, args: *fields, origins: {} }
      clear_cart: *harmless
      checkout_selected_cart:
        <<: *write
        args: { type: object, required: [product_ids] }
        origins: { products: args.product_ids }
      refund_order: { <<: *write, args: { type: object, required: [order_id] }, origins: { orders: args.order_id } }
