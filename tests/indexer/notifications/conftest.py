from tests.mail import chat_server as chat_server
from tests.mail import mail_server as mail_server
