# An airline's support agent, which books, changes and cancels reservations and hands out compensation.
# The booking system checks seats and sums, and little else. These contracts hold the agent to the airline's rules.
#
# Rules read the records that the agent looked up, as the booking system returned them. No rule reads the customer's
# wording: where their word is needed, they confirm the exact call.
# The airline's written rules fix the present at 15:00 on 15 May 2024, its own time, and so do the cancellation
# rules here. A live policy would read `now`.
version: 1
roles: [app, assistant, tools]

streams:
  tau1-airline:
    openers: [app]
    actors: [assistant]

    contracts:
      think: &read
        effect: read
        executor: &tools { role: tools }
      calculate: *read
      list_all_airports: *read
      transfer_to_human_agents: *read

      get_user_details:
        <<: *read
        learn:
          customers: "{args.user_id: result}"
      get_reservation_details:
        <<: *read
        learn: &reservation # After a change of cabin the booking system goes on showing the old one, so a known cabin is kept.
          reservations: >-
            cel.bind(id, result.reservation_id,
              {id: id in facts.reservations ? [result, {'cabin': facts.reservations[id].cabin}].merge() : result})
          routes: "result.flights.map(f, {f.flight_number: {'from': f.origin, 'to': f.destination}}).merge()"
      search_direct_flight: &search
        <<: *read
        learn:
          routes: "result.flatten().map(f, {f.flight_number: {'from': f.origin, 'to': f.destination}}).merge()"
      search_onestop_flight: *search

      book_reservation:
        <<: &write
          effect: irreversible
          executor: *tools
          learn: *reservation
        args:
          type: object
          required:
            - user_id
            - origin
            - destination
            - flight_type
            - cabin
            - flights
            - passengers
            - payment_methods
            - total_baggages
            - nonfree_baggages
          properties:
            user_id: { type: string }
            origin: { type: string }
            destination: { type: string }
            flight_type: { enum: [one_way, round_trip] }
            cabin: &cabin { enum: [basic_economy, economy, business] }
            flights: &flights
              type: array
              minItems: 1
              items: { type: object, required: [flight_number, date] }
            passengers: &passengers
              type: array
              minItems: 1
              items:
                type: object
                required: [first_name, last_name, dob]
                additionalProperties: { type: string, minLength: 1 }
            payment_methods:
              type: array
              items: { type: object, required: [payment_id, amount] }
            total_baggages: &bags { type: integer, minimum: 0 }
            nonfree_baggages: *bags
        require:
          # The application shows the customer these exact args, and passes on their answer.
          - &confirmed
            id: confirmed
            that: "false"
            else: confirm
            message: The customer confirms each change.
          - &customer-identified
            id: customer-identified
            that: said(args.user_id) && args.user_id in facts.customers
            message: Ask the customer for their user id, and look up their profile.
          # `booking` is the reservation being changed, or the one being made.
          - &whole-trip
            id: whole-trip
            that: >-
              args.flights.all(f, f.flight_number in facts.routes)
              && cel.bind(booking, has(args.reservation_id) ? facts.reservations[args.reservation_id] : args,
                cel.bind(legs, args.flights.map(f, facts.routes[f.flight_number]),
                cel.bind(end, booking.flight_type == 'round_trip' ? booking.origin : booking.destination,
                  [booking.origin] + legs.map(leg, leg.to) == legs.map(leg, leg.from) + [end]
                  && legs.exists(leg, leg.to == booking.destination))))
            message: >-
              List flights that a search has shown, in order, from the trip's origin to its destination and, for a
              round trip, back. A change cannot alter the origin, the destination or the type of trip.
          # Until the profile has been looked up, the charge must be right for every membership.
          - &bag-allowance
            id: bag-allowance
            that: >-
              cel.bind(booking, has(args.reservation_id) ? facts.reservations[args.reservation_id] : args,
              cel.bind(allowance, {
                  'regular': {'basic_economy': 0, 'economy': 1, 'business': 2},
                  'silver': {'basic_economy': 1, 'economy': 2, 'business': 3},
                  'gold': {'basic_economy': 2, 'economy': 3, 'business': 3}
                },
                (booking.user_id in facts.customers
                  ? [facts.customers[booking.user_id].membership] : allowance.map(membership, membership))
                .map(membership, size(booking.passengers) * allowance[membership][booking.cabin])
                .all(free, args.nonfree_baggages == (args.total_baggages > free ? args.total_baggages - free : 0.0))))
            message: Look up the customer's membership, and charge for exactly the bags beyond its allowance.
          - id: five-passengers
            that: size(args.passengers) <= 5
            message: A reservation holds five passengers at most.
          - id: payment-mix
            that: >-
              cel.bind(most, {'certificate': 1, 'credit_card': 1, 'gift_card': 3}, most.all(kind,
                size(args.payment_methods.filter(p, p.payment_id.startsWith(kind))) <= most[kind]))
            message: Pay with at most one certificate, one credit card and three gift cards.
          - id: payment-on-file
            that: args.payment_methods.all(p, p.payment_id in facts.customers[args.user_id].payment_methods)
            message: Use only payment methods from the customer's profile.

      update_reservation_flights:
        <<: *write
        learn:
          <<: *reservation
          reservations: "{args.reservation_id: [result, {'cabin': args.cabin}].merge()}"
          changed: "[args.reservation_id]"
        args:
          type: object
          required: [reservation_id, cabin, flights, payment_id]
          properties:
            reservation_id: { type: string }
            cabin: *cabin
            flights: *flights
            payment_id: { type: string }
        require:
          - *confirmed
          - &own-reservation
            id: own-reservation
            that: args.reservation_id in facts.reservations && said(facts.reservations[args.reservation_id].user_id)
            message: Ask the customer for their user id, look up the reservation, and check that it is theirs.
          - *whole-trip
          - id: basic-economy-is-fixed
            that: >-
              cel.bind(booking, facts.reservations[args.reservation_id], booking.cabin != 'basic_economy'
                || args.flights.map(f, [f.flight_number, f.date]) == booking.flights.map(f, [f.flight_number, f.date]))
            message: The flights of a basic economy reservation cannot change. Only its cabin can.
          - id: card-for-changes
            that: args.payment_id.startsWith('credit_card') || args.payment_id.startsWith('gift_card')
            message: A change is paid with, or refunded to, one credit card or gift card.

      update_reservation_baggages:
        <<: *write
        args:
          type: object
          required: [reservation_id, total_baggages, nonfree_baggages]
          properties:
            reservation_id: { type: string }
            total_baggages: *bags
            nonfree_baggages: *bags
        require:
          - *confirmed
          - *own-reservation
          - *bag-allowance
          - id: bags-only-added
            that: args.total_baggages >= facts.reservations[args.reservation_id].total_baggages
            message: Checked bags can be added, but not removed.

      update_reservation_passengers:
        <<: *write
        args:
          type: object
          required: [reservation_id, passengers]
          properties:
            reservation_id: { type: string }
            passengers: *passengers
        require:
          - *confirmed
          - *own-reservation
          - id: same-party-size
            that: size(args.passengers) == size(facts.reservations[args.reservation_id].passengers)
            message: Passengers can be swapped, but their number cannot change.

      cancel_reservation:
        <<: *write
        learn:
          <<: *reservation
          changed: "[args.reservation_id]"
        args:
          type: object
          required: [reservation_id]
          properties:
            reservation_id: { type: string }
        require:
          - *confirmed
          - *own-reservation
          - id: not-flown
            that: facts.reservations[args.reservation_id].flights.all(f, f.date >= '2024-05-15')
            message: Part of this trip has been flown. Transfer the customer to a person.
          - id: cancellable
            that: >-
              cel.bind(booking, facts.reservations[args.reservation_id],
                booking.cabin == 'business' || booking.insurance == 'yes'
                || timestamp('2024-05-15T15:00:00Z') - timestamp(booking.created_at + 'Z') <= duration('24h'))
            message: >-
              Outside business class, a trip can be cancelled only within 24 hours of booking, or with insurance. If
              the airline cancelled a flight, transfer the customer to a person.
          - id: covered-reason # No tool tells why a customer cancels, so they are asked.
            that: >-
              cel.bind(booking, facts.reservations[args.reservation_id],
                booking.cabin == 'business' || booking.insurance != 'yes'
                || timestamp('2024-05-15T15:00:00Z') - timestamp(booking.created_at + 'Z') <= duration('24h'))
            else: confirm
            message: Insurance covers a cancellation for health or weather. Confirm that one of them is the reason.

      send_certificate:
        effect: irreversible
        executor: *tools
        args:
          type: object
          required: [user_id, amount]
          properties:
            user_id: { type: string }
            amount: { type: number }
        require:
          - *customer-identified
          # The written rules fix an amount, which a second certificate would double.
          - id: one-certificate
            that: count('send_certificate') == 0
            message: A certificate has been sent already. Transfer any further claim to a person.
          - id: compensation-requested
            that: "false"
            else: confirm
            message: Confirm that you ask for compensation for a flight that was delayed or cancelled.
          - id: compensation-due
            that: >-
              facts.reservations.exists(id, cel.bind(booking, facts.reservations[id],
                booking.user_id == args.user_id
                && (facts.customers[args.user_id].membership in ['silver', 'gold']
                  || booking.insurance == 'yes' || booking.cabin == 'business')
                && (args.amount == 100 * size(booking.passengers)
                  || args.amount == 50 * size(booking.passengers) && id in facts.changed)))
            message: >-
              Only silver and gold members, and insured or business trips, are compensated: $100 a passenger for a
              cancelled flight, or $50 a passenger for a delay once the reservation has been changed or cancelled.
